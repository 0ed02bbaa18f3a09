// Saying of some photos that they show a thing, do not, or show another, and taking a no back.

import { call } from "./api.js";
import { contradiction } from "./contradictions.js";
import { toast } from "./dialogs.js";
import { counted, quoted } from "./dom.js";
import { asSeen, called, current, known, tryRefresh } from "./known.js";

const UNDO_MILLISECONDS = 60000; // What an answer does to the other photos shows only as they are searched again.

let turn = Promise.resolve();

/**
 * Saves one `answer`, perhaps with the name that it `is`, for all those photos or for none.
 * `afterwards` hears of that, and of its undoing.
 */
export function answerPhotos(object, photos, said, afterwards) {
  toast("Saving…");
  return inTurn(() => save(current(object) ?? object, photos, said, afterwards));
}

/** Erases the noes to that object in those photos, however old. `afterwards` hears of that. */
export function takeBack(object, photos, afterwards) {
  toast("Taking back…");
  return inTurn(async () => {
    const [{ name }, before] = [current(object) ?? object, known];
    await call("POST", "photos/take-back", { query: { name }, json: { photos } }).finally(tryRefresh);
    await afterwards();
    const gone = before.filter((other) => !current(other)).map((other) => ` Nothing else showed ${quoted(other.name)}, so that is forgotten.`);
    toast(`${photos.length === 1 ? "That photo is" : `Those ${counted(photos.length, "photo")} are`} searched for ${quoted(name)} again.${gone.join("")}`);
  });
}

/** One at a time, since each changes the revision that the next must give. */
function inTurn(change) {
  const changing = turn.then(change);
  turn = changing.catch(() => {});
  return changing;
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
