// A name that is typed may be a known one, or nearly. Nothing is mixed up or doubled unasked.

import { choose } from "./dialogs.js";
import { quoted } from "./dom.js";
import { called, known } from "./known.js";

// Phones add capitals, accents and full stops.
const spelling = new Intl.Collator(undefined, { sensitivity: "base", ignorePunctuation: true });

/** The name to use: as typed, or a known one that differs only in spelling. Nothing if the user backs out. */
export async function meantName(typed, renamed) {
  const alike = known.find(({ id, name }) => id !== renamed?.id && spelling.compare(name, typed) === 0);
  if (!alike || called(typed)) return typed;
  const text = `It knows this one already. ${quoted(typed)} would be a second thing.`;
  const answer = await choose([alike], `Do you mean ${quoted(alike.name)}?`, text, { yes: "Yes, that one", no: "No, another thing", shown: alike });
  return { yes: alike.name, no: typed }[answer];
}

/** As `meantName`, for a lesson. One that was begun for an object needs no question. */
export async function lessonName(typed, intended) {
  const holder = called(typed);
  if (!holder) return meantName(typed);
  if (holder.id === intended?.id) return typed;
  const text = "It knows this one by that name. Two different things under one name would be mixed up.";
  const answer = await choose([holder], `Is it the same ${quoted(typed)}?`, text, { yes: "Yes, add to it", no: "No, change the name", shown: holder });
  return answer === "yes" ? typed : undefined;
}
