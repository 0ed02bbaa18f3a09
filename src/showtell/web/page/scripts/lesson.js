// Looking a lesson over: its cut-outs, a click on the right thing, and its name.

import { call, leftOver, outlastPage, server } from "./api.js";
import { begin } from "./cameras.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, counted, focusUnlessPhone, make, pause, progressIn, quoted, typedIn } from "./dom.js";
import { merge, undoing } from "./edits.js";
import { claim, inherit, outcome, settled, start } from "./jobs.js";
import { asSeen, called, current, fate, followName, sticker, tryRefresh } from "./known.js";
import { lessonName } from "./names.js";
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

/**
 * Perhaps of a known `object`. Resolves when the dialog closes: to "saved", to "again" if the user
 * wants to record again, or else to "unknown" or nothing.
 */
export async function review(footage, object) {
  const name = current(object)?.name ?? "";
  const signal = open(dialog);
  const own = (session = { footage, object, signal, draft: null, picks: new Map(), picked: UNMARKED, frames: [], place: 0 });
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

/** Opens again the lesson that was open when this tab was reloaded, if any. */
export function resumeLesson() {
  const { footage, object } = leftOver("lesson") ?? {};
  if (!footage) return;
  review(footage, object);
  claim(footage.job, session.signal);
}

/** Until it is being saved, a reload opens it again. */
function keepDraft(own) {
  const { draft, footage, object, signal } = own;
  own.unsaved = new AbortController();
  const work = { paths: [`jobs/${draft}`], footage: { job: draft, mirrored: footage.mirrored }, object };
  if (!signal.aborted) outlastPage("lesson", work, AbortSignal.any([signal, own.unsaved.signal]));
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
    keepDraft(own);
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

function showCutting() {
  const isCutting = Boolean(session.picking);
  $("cut-outs").ariaBusy = isCutting;
  const willSave = session.isWanted && (isCutting || editor.isBusy);
  $("save").textContent = willSave ? "Cutting it out, then saving…" : isCutting ? "Cutting it out…" : "Remember it";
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
  if (own.picked !== step) own.picking ??= catchUp(own);
  showDraft();
}

/** Picks again, one request at a time, until the draft is of the editor's newest step. False if that was refused. */
async function catchUp(own) {
  let refused = null;
  while (own.picked !== editor.step) {
    const { step } = editor;
    await pause(PICK_MILLISECONDS, own.signal);
    if (step !== editor.step || editor.isBusy) continue;
    try {
      const frames = await pick(own, step);
      own.picks.set(step, frames);
      [own.picked, refused] = [step, null];
      // The other frames may have told it more than this one did alone.
      step.answer &&= frames[step.frame];
    } catch (error) {
      own.signal.throwIfAborted();
      if (step !== editor.step) continue;
      refused = step;
      editor.revert((own.followed = own.picked), error.message);
    }
  }
  own.picking = null;
  own.frames = own.picks.get(own.picked);
  own.place = Math.min(own.place, own.frames.length - 1);
  showDraft();
  return !refused;
}

async function pick(own, step) {
  const { draft, picks, signal } = own;
  if (step === UNMARKED && !hasViews(picks.get(step))) return picks.get(step);
  return (await call("POST", `drafts/${draft}/pick`, { json: { ...placeOf(step), frame: step.frame }, signal })).frames;
}

/** Saves once the server's draft is the one in sight, unless a click is refused or the name changes first. */
async function submit(own) {
  const typed = typedIn($("name"));
  showCutting();
  const looking = tryRefresh(); // Another tab may just have taken the name.
  do {
    if (!(await editor.settled()) || (await own.picking) === false) return;
    await looking;
  } while (!own.signal.aborted && (editor.isBusy || own.picking));
  if (own.signal.aborted || typed !== typedIn($("name"))) return;
  const name = await lessonName(typed, own.object);
  if (own.signal.aborted) return;
  if (name !== undefined) return save(own, name);
  $("name").focus();
  $("name").select();
}

async function save(own, name) {
  const { draft, signal } = own;
  const wasKnown = Boolean(called(name));
  own.isSaving = true;
  own.unsaved.abort();
  note.textContent = "";
  showWork(`Learning ${quoted(name)}`);
  let saved;
  try {
    const job = await start(`drafts/${draft}/save`, { name }, signal, asSeen(called(name)));
    saved = await settled(job, (report) => signal.aborted || showProgress(report));
  } catch (error) {
    await tryRefresh();
    own.isSaving = false;
    if (error.kind === "InDoubt") own.ending = "unknown";
    // Closing the dialog erases the draft, perhaps before the server has begun on it.
    if (signal.aborted) return toast(error.kind === "CancelledError" || error.status === 404 ? CANCELLED : error.message);
    note.textContent = error.message;
    keepDraft(own);
    return showDraft();
  }
  await tryRefresh();
  const isLate = signal.aborted;
  own.ending = "saved";
  if (!isLate) close(dialog);
  announce(saved, wasKnown, isLate);
}

const newsOf = ({ name, views, warnings }, wasKnown) =>
  [wasKnown ? `Added ${counted(views, "view")} of ${quoted(name)}.` : `Learned ${quoted(name)}.`, ...warnings].join(" ");

function announce(saved, wasKnown, isLate) {
  const [object, other] = [called(saved.name), called(saved.resembles[0])];
  const news = newsOf(saved, wasKnown);
  const undo = wasKnown || isLate ? [undoing(`object/lessons/${saved.lesson}`, [object])] : [];
  if (isLate) return toast(`Too late to cancel. ${news}`, ...undo);
  if (!object || !other) return toast(news, ...undo);
  const run = () => {
    const gone = [object, other].find((each) => !current(each));
    return gone ? toast(fate(gone)) : merge(current(object), current(other));
  };
  toast(`${news} It looks like ${quoted(other.name)}.`, ...undo, { label: "Merge them", run });
}

// Another tab's is for that tab to tell of. Here it shows in the bar, and then among the objects.
inherit("save", async (job, { isOwed }) => {
  if (!isOwed) return;
  try {
    const saved = await settled(job).finally(tryRefresh);
    announce(saved, saved.total_views > saved.views);
  } catch (error) {
    toast(error.kind === "CancelledError" ? CANCELLED : error.message);
  }
});

$("naming").onsubmit = async (event) => {
  event.preventDefault();
  const own = session;
  if (own.isWanted) return;
  own.isWanted = true;
  await submit(own).finally(() => (own.isWanted = false));
  if (!own.signal.aborted) showCutting();
};
$("say").onclick = () => sayName(session.signal);
$("lesson-again").onclick = () => {
  session.ending = "again";
  close(dialog);
};
