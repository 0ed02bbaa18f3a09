// Looking a lesson over: its cut-outs, a click on the right thing, and its name.

import { call, outcome, server, start } from "./api.js";
import { begin } from "./cameras.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, counted, make, progressIn, quoted } from "./dom.js";
import { known, refresh, sticker } from "./known.js";
import { merge } from "./name-field.js";
import { hear, hearFile, sayName } from "./speech.js";
import { Viewer } from "./viewer.js";

const dialog = $("lesson");
const note = $("lesson-note");
const showProgress = progressIn($("lesson-work"));
const viewer = new Viewer($("lesson-viewer"), { onPoint: (point) => noting(note, () => pointAt(point)) });

// Of the open dialog: its footage, signal, draft id, frames and the frame in view.
let session;

/** Resolves when the dialog closes: to true if the user wants to record again. */
export async function review(footage, name = "") {
  const signal = open(dialog);
  session = { footage, signal, draft: null, frames: [], place: 0, wantsAnother: false };
  const own = session;
  const closed = new Promise((resolve) => signal.addEventListener("abort", resolve));
  $("name").value = name;
  $("heard").textContent = "";
  await noting(note, () => draft());
  if (!signal.aborted && server.speech && !name) {
    if (footage.sound) hearFile(footage.sound, signal);
    else if (footage.hasSound && footage.uploads) hear(footage.uploads[0], signal);
  }
  await closed;
  return own.wantsAnother;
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
    note.textContent = warnings.join(" ");
  } catch (error) {
    // It saw the footage but no thing in it, so a click may still save the lesson.
    if (error.kind === "LessonError" && footage.uploads) {
      own.frames = [{ still: await call("GET", `uploads/${footage.uploads[0]}/still`, { signal }) }];
    }
    throw inPlainWords(error);
  } finally {
    if (!signal.aborted) showDraft();
  }
}

// The library's advice speaks of boxes and points, which here are a click.
function inPlainWords(error) {
  if (error.kind === "LessonError") error.message = error.message.replace(/, or say where it is with .*?\./, ".");
  return error;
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
  viewer.show({ ...still, outline, point });
  for (const tile of $("cut-outs").children) tile.ariaPressed = String(Number(tile.value) === place);
}

async function pointAt(point) {
  const own = session;
  if (!own.draft) return draft({ point });
  if ($("save").disabled) return;
  showFrame(own.place, point);
  $("lesson-caption").textContent = "Cutting that out instead…";
  $("lesson-body").ariaBusy = $("save").disabled = true;
  try {
    const json = { point, frame: own.place };
    own.frames = (await call("POST", `drafts/${own.draft}/pick`, { json, signal: own.signal })).frames;
  } catch (error) {
    throw inPlainWords(error);
  } finally {
    $("lesson-body").ariaBusy = $("save").disabled = false;
    if (!own.signal.aborted) showDraft();
  }
}

async function save() {
  const { draft, signal } = session;
  const name = $("name").value.trim();
  const isKnown = known.some((object) => object.name === name);
  showWork(`Learning ${quoted(name)}`);
  let saved;
  try {
    saved = await outcome(await start(`drafts/${draft}/save`, { name }, signal), signal, showProgress);
  } finally {
    if (!saved && !signal.aborted) showDraft();
    await refresh();
  }
  await close(dialog);
  const [other] = saved.resembles;
  const news = isKnown ? `Added ${counted(saved.views, "view")} of ${quoted(name)}.` : `Learned ${quoted(name)}.`;
  if (other) toast(`${news} It looks like ${quoted(other)}.`, { label: "Merge them", run: () => merge(saved.name, other) });
  else toast([news, ...saved.warnings].join(" "));
}

$("naming").onsubmit = (event) => {
  event.preventDefault();
  noting(note, save);
};
$("say").onclick = () => sayName(session.signal);
$("lesson-again").onclick = () => {
  session.wantsAnother = true;
  dialog.close();
};
