// Looking a lesson over: its cut-outs, a click on the right thing, and its name.

import { briefly, call, firstStill, keepUntil, outcome, outlastPage, server, settled } from "./api.js";
import { begin } from "./cameras.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, counted, make, progressIn, quoted, typedIn } from "./dom.js";
import { merge, undoing } from "./edits.js";
import { asSeen, called, current, fate, followName, refresh, sticker } from "./known.js";
import { hear, hearFile, sayName } from "./speech.js";
import { Viewer } from "./viewer.js";

const dialog = $("lesson");
const note = $("lesson-note");
const showProgress = progressIn($("lesson-work"));
const viewer = new Viewer($("lesson-viewer"), { onPoint: (point) => noting(note, () => pointAt(point), session.signal) });
const CANCELLED = "Cancelled. Nothing was saved.";

// Of the open dialog: its footage, signal, draft id, frames, the frame in view, and how it ends.
let session;

/** Resolves when the dialog closes: to "saved", to "again" if the user wants to record again, or to nothing. */
export async function review(footage, name = "") {
  const signal = open(dialog);
  const own = (session = { footage, signal, draft: null, frames: [], place: 0 });
  const closed = new Promise((resolve) => signal.addEventListener("abort", resolve));
  signal.onabort = () => own.ending || toast(own.isSaving ? "Cancelling…" : CANCELLED);
  $("name").value = name;
  $("heard").textContent = "";
  $("cut-outs").classList.toggle("mirrored", Boolean(footage.mirrored));
  showCutting(false);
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

async function draft(place) {
  const own = session;
  const { footage, signal } = own;
  showWork("Taking a good look");
  try {
    const id = await begin("drafts", footage, signal, showProgress, place);
    const { frames, warnings } = await outcome(id, signal, showProgress);
    Object.assign(own, { draft: id, frames, place: frames.findIndex((frame) => frame.cut_out) });
    note.textContent = [...(footage.warnings ?? []), ...warnings].join(" ");
  } catch (error) {
    if (signal.aborted) return;
    // It saw the footage but no thing in it, so a click may still save the lesson.
    if (error.kind === "LessonError" && footage.uploads) own.frames = [{ still: await firstStill(footage.uploads, signal) }];
    note.textContent = [...(footage.warnings ?? []), error.message].join(" ");
  } finally {
    if (!signal.aborted) showDraft();
  }
}

function showDraft() {
  const { draft, frames, footage } = session;
  $("lesson-title").textContent = draft ? "Is this it?" : "That did not work";
  $("lesson-work").hidden = true;
  $("lesson-body").hidden = false;
  $("lesson-viewer").parentElement.hidden = !frames.length;
  $("lesson-caption").textContent = draft ? "Wrong thing? Click the right one." : "If it is in this picture, click on it.";
  $("naming").hidden = $("cut-outs").hidden = !draft;
  $("lesson-again").hidden = Boolean(draft) || !footage.isRecording;
  const tiles = frames.flatMap(({ cut_out }, place) => {
    const properties = { className: "tile", value: place, ariaLabel: `View ${place + 1}`, onclick: () => showFrame(place) };
    return cut_out ? [make("button", properties, sticker(cut_out))] : [];
  });
  $("cut-outs").replaceChildren(...tiles);
  if (frames.length) showFrame(session.place);
  // On a phone, focus would raise the keyboard over the cut-outs.
  if (draft && matchMedia("(pointer: fine)").matches) $("name").focus();
}

function showFrame(place, point) {
  session.place = place;
  const { still, outline } = session.frames[place];
  viewer.show({ ...still, outline, point }, session.footage.mirrored);
  for (const tile of $("cut-outs").children) tile.ariaPressed = String(Number(tile.value) === place);
}

async function pointAt(point) {
  const own = session;
  if (!own.draft) return draft({ point });
  if ($("save").disabled) return;
  showFrame(own.place, point);
  $("lesson-caption").textContent = "Cutting that out instead…";
  showCutting(true);
  try {
    const json = { point, frame: own.place };
    own.frames = (await call("POST", `drafts/${own.draft}/pick`, { json, signal: own.signal })).frames;
  } finally {
    if (!own.signal.aborted) {
      showCutting(false);
      showDraft();
    }
  }
}

function showCutting(isCutting) {
  $("lesson-body").ariaBusy = $("save").disabled = isCutting;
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
