// Saying of some photos that they show a thing, do not, or show another.

import { call } from "./api.js";
import { contradiction } from "./contradictions.js";
import { toast } from "./dialogs.js";
import { counted, quoted } from "./dom.js";
import { asSeen, called, current, tryRefresh } from "./known.js";

const UNDO_MILLISECONDS = 60000; // What an answer does to the other photos shows only as they are searched again.

let turn = Promise.resolve();

/**
 * Saves one `answer`, perhaps with the name that it `is`, for all those photos or for none.
 * `afterwards` hears of that, and of its undoing.
 */
export function answerPhotos(object, photos, said, afterwards) {
  toast("Saving…");
  // One at a time, since each changes the revision that the next must give.
  const saving = turn.then(() => save(current(object) ?? object, photos, said, afterwards));
  turn = saving.catch(() => {});
  return saving;
}

async function save(object, photos, said, afterwards) {
  const query = [["name", object.name], ...asSeen(object, called(said.is))];
  const { lessons, contradicts } = await call("POST", "photos/answers", { query, json: { photos, ...said } }).finally(tryRefresh);
  await afterwards();
  const run = async () => {
    toast("Undoing…");
    await call("POST", "photos/undo", { json: { lessons } }).finally(tryRefresh);
    await afterwards();
    toast("Undone.");
  };
  const undo = { label: "Undo", run, milliseconds: UNDO_MILLISECONDS };
  const those = photos.length === 1 ? "That is" : `Those ${counted(photos.length, "photo")} are`;
  const news = `Got it. ${those} ${said.answer === "no" && !said.is ? "not " : ""}${quoted(said.is ?? object.name)}.`;
  const clash = contradiction(contradicts, afterwards);
  if (clash) toast(`${news} ${clash.text}`, undo, clash.button);
  else toast(news, undo);
}
