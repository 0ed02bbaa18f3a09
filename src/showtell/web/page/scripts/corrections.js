// Saying what a box, or a thing that is pointed at, really is.

import { call, upload } from "./api.js";
import { bytesOf } from "./cameras.js";
import { contradiction } from "./contradictions.js";
import { close, open, toast } from "./dialogs.js";
import { $, focusUnlessPhone, make, quoted, typedIn } from "./dom.js";
import { undoing } from "./edits.js";
import { asSeen, called, current, fate, followName, onChange, tryRefresh } from "./known.js";
import { meantName } from "./names.js";
import { OutlineEditor, placeOf, viewOf } from "./outline-editor.js";

const dialog = $("correction");
const note = $("correction-note");
const editor = new OutlineEditor($("correction-viewer"));

/**
 * Asks about a `detection`, a `point` or a `box` of a still. `afterwards` hears of a correction or its
 * undoing. If one was about that very detection, it is given `{ object }`: what that is, if anything.
 * Its second argument is the object that was named, if any.
 */
export function correct(still, { detection, ...place }, mirrored, afterwards) {
  let guess = called(detection?.name);
  let isSending = false;
  let wasOutlined = false;
  let isNaming = false;
  // If a detection cannot be outlined, its box is what is shown, and what is saved.
  const isBoxed = () => detection && (!wasOutlined || editor.step.marks.at(-1)?.isGiven);
  const showGuess = () => {
    wasOutlined ||= Boolean(editor.step.answer);
    const hasPlace = editor.step.answer || isBoxed();
    editor.show({ ...still, detections: isBoxed() ? [{ ...detection, name: guess?.name ?? "?" }] : [] }, mirrored);
    $("is-not").disabled = $("is-right").disabled = editor.isBusy || !hasPlace;
    $("save-name").disabled = !editor.isBusy && !hasPlace; // Disabled, it would also drop an Enter.
    $("correction-title").textContent = guess?.named ? `Is this ${quoted(guess.name)}?` : "What is this?";
    $("right-label").textContent = guess?.named ? "No, it is called" : "It is called";
    $("verdicts").hidden = !guess;
    $("is-right").hidden = !guess?.named;
  };
  const showSending = (sending) => {
    $("correction-choices").disabled = $("correction-viewer").inert = isSending = sending;
    $("correction-progress").textContent = sending ? "Saving…" : "";
  };
  $("right-name").value = note.textContent = "";
  showSending(false);
  const signal = open(dialog);
  // A correction that is on its way needs the upload, even if the dialog closes.
  const keeping = new AbortController();
  let sending;
  signal.addEventListener("abort", () => Promise.allSettled([sending]).then(() => keeping.abort()));
  const picture = (still.photo ? inLibrary : onServer)(still, keeping.signal);
  editor.start(signal, picture.outline, showGuess);
  showGuess();
  editor.mark(detection ? { box: detection.box, isGiven: true } : place);
  focusUnlessPhone($("right-name"));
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
    const isOfDetection = isBoxed() || editor.step.marks[0]?.isGiven;
    let lesson, contradicts;
    try {
      sending = picture.correct(editor.step.answer ?? { box: detection.box }, remark, asSeen(guess, called(remark.is)));
      ({ lesson, contradicts } = await sending);
    } catch (error) {
      if (signal.aborted) return toast(error.message);
      note.textContent = error.message;
      if (error.kind === "InDoubt") signal.onabort = null;
      showSending(false);
      return $("right-name").focus();
    }
    await tryRefresh();
    const opening = signal.aborted ? "Too late to cancel, so it was saved." : "Got it.";
    signal.onabort = null;
    if (!signal.aborted) close(dialog);
    const news = remark.is ? `That is ${quoted(remark.is)}.` : `That is not ${quoted(remark.is_not)}.`;
    const undo = undoing(`corrections/${lesson}`, [called(remark.is)], afterwards);
    const clash = contradiction(contradicts, afterwards);
    if (clash) toast(`${opening} ${news} ${clash.text}`, undo, clash.button);
    else toast(`${opening} ${news}`, undo);
    await afterwards?.(isOfDetection ? { object: called(remark.is) } : undefined, called(remark.is));
  };
  $("is-right").onclick = () => say({ is: guess.name });
  $("is-not").onclick = () => say({ is_not: guess.name });
  $("correction-form").onsubmit = async (event) => {
    event.preventDefault();
    if (isNaming) return;
    isNaming = true;
    const typed = typedIn($("right-name"));
    const isReady = ((await editor.settled()) || isBoxed()) && !signal.aborted && typed === typedIn($("right-name"));
    const name = isReady && (editor.step.answer || isBoxed()) ? await meantName(typed) : undefined;
    isNaming = false;
    if (name === undefined || signal.aborted) return;
    // A new name for a discovered thing names that thing. Denying its number would make a second.
    const isWrong = guess && name !== guess.name && (guess.named || called(name));
    say({ is: name, is_not: isWrong ? guess.name : null });
  };
}

/** Outlines and corrects things in a still that is a `photo` of the library, at the file's own size. */
function inLibrary({ photo: { id, frame } }, signal) {
  return {
    outline: (step) => call("POST", `photos/${id}/outline`, { query: { frame }, json: { ...placeOf(step), within: viewOf(step) }, signal }),
    correct: ({ id: outline, box }, remark, query) =>
      call("POST", `photos/${id}/corrections`, { query: [...query, ["frame", frame]], json: { outline, box: outline ? undefined : box, ...remark } }),
  };
}

/** The same in any other still, which is sent once and kept until the signal aborts. */
function onServer({ picture, size }, signal) {
  const send = async () => {
    const image = make("img", { src: picture });
    await image.decode();
    const [id] = await upload([new File([bytesOf(picture)], "the picture")], signal);
    // The picture in hand may be a smaller copy of the one that places refer to.
    const scale = [image.naturalWidth / size[0], image.naturalHeight / size[1]];
    const by = (factors) => (numbers) => numbers?.map((number, place) => number * factors[place % 2]);
    return { id, there: by(scale), back: by(scale.map((factor) => 1 / factor)) };
  };
  let sending;
  const sent = () => (sending = sending?.catch(send) ?? send());
  return {
    async outline(step) {
      const { id, there, back } = await sent();
      const { box, point, not_point } = placeOf(step);
      const json = { box: there(box), point: point.map(there), not_point: not_point.map(there), within: there(viewOf(step)) };
      const answer = await call("POST", `uploads/${id}/outline`, { json, signal });
      return { id: answer.id, outline: answer.outline.map(back), holes: answer.holes.map(back) };
    },
    async correct({ id: outline, box }, remark, query) {
      const { id, there } = await sent();
      return call("POST", "corrections", { query, json: { upload: id, outline, box: there(box), ...remark } });
    },
  };
}
