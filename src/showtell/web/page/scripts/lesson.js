// Looking a lesson over: its cut-outs, a click on the right thing, and its name.

import { briefly, call, keepUntil, outcome, outlastPage, server, settled } from "./api.js";
import { begin } from "./cameras.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, counted, focusUnlessPhone, make, pause, progressIn, quoted, typedIn } from "./dom.js";
import { merge, undoing } from "./edits.js";
import { asSeen, called, current, fate, followName, refresh, sticker } from "./known.js";
import { OutlineEditor, placeOf, UNMARKED } from "./outline-editor.js";
import { hear, hearFile, sayName } from "./speech.js";

const dialog = $("lesson");
const note = $("lesson-note");
const showProgress = progressIn($("lesson-work"));
const editor = new OutlineEditor($("lesson-viewer"));
const CANCELLED = "Cancelled. Nothing was saved.";
const PICK_MILLISECONDS = 600; // Picking takes every core, so it waits to see whether another click follows.

// Of the open dialog: its footage, signal and draft id; the frames that each of the editor's steps gave,
// and the step that the draft is of; the frames and the place in view; and how it ends.
let session;

/** Resolves when the dialog closes: to "saved", to "again" if the user wants to record again, or to nothing. */
export async function review(footage, name = "") {
  const signal = open(dialog);
  const own = (session = { footage, signal, draft: null, picks: new Map(), picked: UNMARKED, frames: [], place: 0 });
  const closed = new Promise((resolve) => signal.addEventListener("abort", resolve));
  signal.onabort = () => own.ending || toast(own.isSaving ? "Cancelling…" : CANCELLED);
  $("name").value = name;
  $("heard").textContent = "";
  $("cut-outs").classList.toggle("mirrored", Boolean(footage.mirrored));
  editor.start(signal, (step) => outline(own, step), followEditor);
  followName($("name"), $("heard"), signal);
  await noting(note, () => draft(), signal);
  if (!signal.aborted && server.speech && !name) {
    if (footage.sound) hearFile(footage.sound, signal);
    else if (footage.hasSound && footage.uploads) hear(footage.uploads[0], signal);
  }
  await closed;
  return own.ending;
}

function showWork(title) {
  $("lesson-title").textContent = title;
  $("lesson-work").hidden = false;
  $("lesson-body").hidden = true;
  showProgress({ stage: "Starting" });
}

async function draft() {
  const own = session;
  const { footage, signal } = own;
  showWork("Taking a good look");
  try {
    own.draft = await begin("drafts", footage, signal, showProgress);
    const { frames, warnings } = await outcome(own.draft, signal, showProgress);
    Object.assign(own, { frames, place: frames.findIndex((frame) => frame.cut_out) });
    note.textContent = [...(footage.warnings ?? []), ...warnings].join(" ");
  } catch (error) {
    if (signal.aborted) return;
    // It saw the footage but no thing in it, so a click may still save the lesson.
    own.frames = error.result?.frames ?? [];
    note.textContent = [...(footage.warnings ?? []), error.message].join(" ");
  } finally {
    own.picks.set(UNMARKED, own.frames);
    if (!signal.aborted) {
      showDraft();
      focusUnlessPhone($("name"));
    }
  }
}

const hasViews = (frames) => frames.some(({ cut_out }) => cut_out);

function showDraft() {
  const { frames, footage } = session;
  const isDrafted = hasViews(frames);
  $("lesson-title").textContent = isDrafted || editor.step !== UNMARKED ? "Is this it?" : "That did not work";
  $("lesson-work").hidden = true;
  $("lesson-body").hidden = false;
  $("lesson-viewer").hidden = !frames.length;
  $("naming").hidden = $("cut-outs").hidden = !isDrafted;
  $("lesson-again").hidden = isDrafted || !footage.isRecording;
  const tiles = frames.flatMap(({ cut_out }, place) => {
    const properties = { className: "tile", value: place, ariaLabel: `View ${place + 1}`, onclick: () => showFrame(place) };
    return cut_out ? [make("button", properties, sticker(cut_out))] : [];
  });
  $("cut-outs").replaceChildren(...tiles);
  if (frames.length) showFrame(session.place);
  showCutting();
}

function showFrame(place) {
  session.place = place;
  const { still, box, outline, holes } = session.frames[place];
  editor.show({ ...still, box, outline, holes }, session.footage.mirrored, place);
  for (const tile of $("cut-outs").children) tile.ariaPressed = String(Number(tile.value) === place);
}

/** It can be saved only while the server's draft is the one in sight. */
function showCutting() {
  const isCutting = Boolean(session.isPicking);
  $("cut-outs").ariaBusy = isCutting;
  $("save").disabled = isCutting || editor.isBusy;
  $("save").textContent = isCutting ? "Cutting it out…" : "Remember it";
}

function outline({ draft, signal }, step) {
  return call("POST", `drafts/${draft}/outline`, { json: { ...placeOf(step), frame: step.frame }, signal });
}

function followEditor() {
  const own = session;
  const { step } = editor;
  if (step === (own.followed ?? UNMARKED)) return showCutting();
  own.followed = step;
  own.frames = own.picks.get(step) ?? [...own.picks.values()].at(-1);
  own.place = step.frame ?? (own.frames[own.place]?.cut_out ? own.place : Math.max(0, own.frames.findIndex(({ cut_out }) => cut_out)));
  note.textContent = "";
  if (!own.isPicking) catchUp(own);
  showDraft();
}

/** Picks again, one request at a time, until the draft is of the editor's newest step. */
async function catchUp(own) {
  let isInDoubt = false;
  own.isPicking = true;
  while (isInDoubt || own.picked !== editor.step) {
    const { step } = editor;
    await pause(PICK_MILLISECONDS, own.signal);
    if (step !== editor.step || editor.isBusy) continue;
    try {
      const frames = await pick(own, step);
      own.picks.set(step, frames);
      [own.picked, isInDoubt] = [step, false];
      // The other frames may have told it more than this one did alone.
      step.answer &&= frames[step.frame];
    } catch (error) {
      own.signal.throwIfAborted();
      // With no answer at all, the server may have picked or not.
      isInDoubt = !error.status;
      if (step === editor.step) editor.revert((own.followed = own.picked), error.message);
    }
  }
  own.isPicking = false;
  own.frames = own.picks.get(own.picked);
  own.place = Math.min(own.place, own.frames.length - 1);
  showDraft();
}

async function pick(own, step) {
  const { draft, picks, signal } = own;
  if (step === UNMARKED && !hasViews(picks.get(step))) return picks.get(step);
  return (await call("POST", `drafts/${draft}/pick`, { json: { ...placeOf(step), frame: step.frame }, signal })).frames;
}

async function save() {
  const own = session;
  const { draft, signal } = own;
  const name = typedIn($("name"));
  const wasKnown = Boolean(called(name));
  own.isSaving = true;
  note.textContent = "";
  showWork(`Learning ${quoted(name)}`);
  let saved;
  try {
    saved = await briefly(async (saving) => {
      const { id } = await call("POST", `drafts/${draft}/save`, { query: asSeen(called(name)), json: { name } });
      keepUntil(saving, `jobs/${id}`);
      outlastPage([`jobs/${id}`]);
      return settled(id, signal, showProgress);
    }).finally(refresh);
  } catch (error) {
    own.isSaving = false;
    // Closing the dialog erases the draft, perhaps before the server has begun on it.
    if (signal.aborted) return toast(error.kind === "CancelledError" || error.status === 404 ? CANCELLED : error.message);
    note.textContent = error.message;
    return showDraft();
  }
  const isLate = signal.aborted;
  own.ending = "saved";
  if (!isLate) close(dialog);
  announce(saved, wasKnown, isLate);
}

function announce({ name, lesson, views, resembles, warnings }, wasKnown, isLate) {
  const [object, other] = [called(name), called(resembles[0])];
  const news = [wasKnown ? `Added ${counted(views, "view")} of ${quoted(name)}.` : `Learned ${quoted(name)}.`, ...warnings].join(" ");
  if (isLate) return toast(`Too late to cancel. ${news}`, undoing(`object/lessons/${lesson}`, [object]));
  if (!object || !other) return toast(news);
  const run = () => {
    const gone = [object, other].find((each) => !current(each));
    return gone ? toast(fate(gone)) : merge(current(object), current(other));
  };
  toast(`${news} It looks like ${quoted(other.name)}.`, { label: "Merge them", run });
}

$("naming").onsubmit = (event) => {
  event.preventDefault();
  if (!session.isSaving) save();
};
$("say").onclick = () => sayName(session.signal);
$("lesson-again").onclick = () => {
  session.ending = "again";
  close(dialog);
};
