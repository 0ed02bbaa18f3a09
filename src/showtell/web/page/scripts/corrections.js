// Saying what a box, or the thing at a point, really is.

import { briefly, call, upload } from "./api.js";
import { bytesOf } from "./cameras.js";
import { close, open, toast } from "./dialogs.js";
import { $, make, quoted, typedIn } from "./dom.js";
import { undoing } from "./edits.js";
import { asSeen, called, current, fate, followName, onChange, refresh } from "./known.js";
import { Viewer } from "./viewer.js";

const dialog = $("correction");
const note = $("correction-note");
const viewer = new Viewer($("correction-viewer"));

/** Asks about a `detection` or a `point` of a still. `afterwards` hears of a correction or its undoing. */
export function correct(still, { detection, point }, mirrored, afterwards) {
  let guess = called(detection?.name);
  let isSending = false;
  const showGuess = () => {
    viewer.show({ ...still, detections: detection ? [{ ...detection, name: guess?.name ?? "?" }] : [], point }, mirrored);
    $("correction-title").textContent = guess?.named ? `Is this ${quoted(guess.name)}?` : "What is this?";
    $("right-label").textContent = guess?.named ? "No, it is called" : "It is called";
    $("verdicts").hidden = !guess;
    $("is-right").hidden = !guess?.named;
  };
  const showSending = (sending) => {
    $("correction-choices").disabled = isSending = sending;
    $("correction-progress").textContent = sending ? "Saving…" : "";
  };
  $("right-name").value = note.textContent = "";
  showGuess();
  showSending(false);
  const signal = open(dialog);
  signal.onabort = () => toast(isSending ? "Cancelling…" : "Cancelled. Nothing was saved.");
  followName($("right-name"), note, signal);
  onChange(() => {
    if (guess && current(guess)?.name !== guess.name) note.textContent = fate(guess);
    guess = current(guess);
    showGuess();
  }, signal);

  const say = async (remark) => {
    note.textContent = "";
    showSending(true);
    let lesson;
    try {
      ({ lesson } = await send(still, detection ? { box: detection.box } : { point }, remark, asSeen(guess, called(remark.is)), signal));
    } catch (error) {
      if (signal.aborted) return toast(error.name === "AbortError" ? "Cancelled. Nothing was saved." : error.message);
      note.textContent = error.message;
      showSending(false);
      return $("right-name").focus();
    }
    await refresh();
    const opening = signal.aborted ? "Too late to cancel, so it was saved." : "Got it.";
    signal.onabort = null;
    if (!signal.aborted) close(dialog);
    const news = remark.is ? `That is ${quoted(remark.is)}.` : `That is not ${quoted(remark.is_not)}.`;
    toast(`${opening} ${news}`, undoing(`corrections/${lesson}`, [called(remark.is)], afterwards));
    await afterwards?.();
  };
  $("is-right").onclick = () => say({ is: guess.name });
  $("is-not").onclick = () => say({ is_not: guess.name });
  $("correction-form").onsubmit = (event) => {
    event.preventDefault();
    const name = typedIn($("right-name"));
    // A new name for a discovered thing names that thing. Denying its number would make a second.
    const isWrong = guess && name !== guess.name && (guess.named || called(name));
    say({ is: name, is_not: isWrong ? guess.name : null });
  };
}

/** The signal can stop it only until the server has the picture. */
async function send({ picture, size }, { box, point }, remark, query, cancel) {
  // The picture in hand may be a smaller copy of the one that the box refers to.
  const image = make("img", { src: picture });
  await image.decode();
  const scaled = (numbers) => numbers?.map((number) => (number * image.naturalWidth) / size[0]);
  return briefly(async (signal) => {
    const [id] = await upload([new File([bytesOf(picture)], "the picture")], signal);
    cancel.throwIfAborted();
    return call("POST", "corrections", { query, json: { upload: id, box: scaled(box), point: scaled(point), ...remark } });
  });
}
