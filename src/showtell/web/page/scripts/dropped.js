// A photo, some photos or a clip: searching it, or teaching from it.

import { briefly, firstStill, keepUntil, leftOver, outlastPage, upload } from "./api.js";
import { correct } from "./corrections.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, counted, progressIn } from "./dom.js";
import { claim, outcome, start } from "./jobs.js";
import { heirOf, known, onChange, refresh, row } from "./known.js";
import { review } from "./lesson.js";
import { showNearMisses } from "./near-misses.js";
import { askAboutUploads } from "./review.js";
import { Viewer } from "./viewer.js";

const dialog = $("dropped");
const note = $("dropped-note");
const showProgress = progressIn($("dropped-work"));
const viewer = new Viewer($("dropped-viewer"), {
  zooms: true,
  onBox: (detection) => correctHere({ detection }),
  onPlace: correctHere,
});

// Of the open dialog: its files, uploads, signal, stills, the place in view, the task in hand, and
// the last search, with the user's verdicts on its boxes.
let session;

const isClip = (file) => file.type.startsWith("video/");

export function useFiles(files) {
  // A clip among photos is left out, so it must not be the one that is shown.
  const own = begin(files.toSorted((a, b) => isClip(a) - isClip(b)));
  return working(async () => {
    own.uploads = await upload(own.files, own.signal, showProgress);
    own.stills = [await firstStill(own.uploads, own.signal)];
  });
}

/** Takes up the search that was running when this tab was reloaded, if any. */
export function resumeSearch() {
  const { job, files, uploads } = leftOver("search") ?? {};
  if (!job) return;
  const own = Object.assign(begin(files), { uploads });
  for (const id of uploads) keepUntil(own.signal, `uploads/${id}`);
  return working((signal) => search(signal, job));
}

function begin(files) {
  const signal = open(dialog);
  const own = (session = { files, signal, uploads: [], stills: [], place: 0, verdicts: new Set() });
  $("dropped-title").textContent = files.length > 1 ? counted(files.length, "file") : files[0].name;
  viewer.view = undefined;
  signal.onabort = () => own.task && toast("Cancelled.");
  onChange(() => {
    own.isStale = true;
    show();
  }, signal);
  return own;
}

/** Takes the place of any task that is still running. */
async function working(work) {
  const own = session;
  own.task?.abort();
  const task = (own.task = new AbortController());
  const signal = AbortSignal.any([own.signal, task.signal]);
  showProgress({ stage: "Starting" });
  show();
  await noting(note, () => work(signal), signal);
  if (signal.aborted) return;
  own.task = null;
  show();
}

function show() {
  const { task, stills, found, files, isStale } = session;
  $("dropped-work").hidden = !task;
  $("dropped-body").hidden = Boolean(task);
  $("dropped-search").hidden = !known.length || (found && !isStale);
  $("dropped-review").hidden = !known.some(({ named }) => named) || (files.length === 1 && !isClip(files[0]) && stills.length < 2);
  $("dropped-teach").classList.toggle("primary", $("dropped-search").hidden);
  for (const part of dialog.querySelectorAll("[data-needs-picture]")) part.hidden = !stills.length;
  $("scrubbing").hidden = stills.length < 2;
  $("scrub").max = stills.length - 1;
  const rows = sightings().map(({ object, remark, best }) => row(object.name, remark, () => showStill(best)));
  $("sightings").replaceChildren(...rows);
  [$("dropped-heading").textContent, $("dropped-hint").textContent] = wording(rows.length);
  if (stills.length) showStill(session.place);
}

function wording(things) {
  if (session.found && session.isStale && !things && known.length) return ["Nothing so far", "What it knows has changed since. Search it again."];
  if (session.found) return [things ? `Found ${counted(things, "thing")}` : "Nothing that it knows", "Click a wrong box, or a thing that it missed, to correct it."];
  const hint = known.length ? "Search it for the things it knows, or teach it the thing that is shown." : "It knows nothing yet, so start by teaching it the thing that is shown.";
  return ["What shall it do with this?", hint];
}

/** Finds under their objects of now, as the user has corrected them, without those that are gone. */
function asKnownNow(finds = []) {
  return finds.flatMap((find) => {
    // A track follows one thing, so a verdict holds in the clip's other frames too.
    const isAbout = ({ about }) => about === find || (find.track !== null && about.track === find.track && about.object === find.object);
    const verdict = [...session.verdicts].findLast(isAbout);
    const object = heirOf(verdict ? verdict.object?.id : find.object);
    return object ? [{ ...find, find, object: object.id, name: object.name, colour: object.colour }] : [];
  });
}

/** One for each object that the stills show, the most often seen first. */
function sightings() {
  const { found, stills, files, verdicts } = session;
  if (!found) return [];
  const finds = stills.flatMap(({ detections }, place) => asKnownNow(detections).map((find) => ({ ...find, place })));
  const noun = files.length > 1 ? "photos" : "frames";
  const seen = [...Map.groupBy(finds, ({ object }) => object)].map(([id, own]) => {
    const counts = found.sightings.filter(({ object }) => heirOf(object)?.id === id);
    const isCorrected = [...verdicts].some(({ about, object }) => (heirOf(about.object)?.id === id) !== (heirOf(object?.id)?.id === id));
    // After a merge or a correction, only the frames in hand can be counted again.
    const [count, total] = counts.length === 1 && !isCorrected ? [counts[0].frames, found.frames] : [new Set(own.map(({ place }) => place)).size, stills.length];
    const remark = found.frames > 1 ? `${count} of ${total} ${noun}${total < found.frames ? " shown" : ""}` : "";
    return { object: heirOf(id), remark, share: count / total, best: own.reduce((a, b) => (b.score > a.score ? b : a)).place };
  });
  return seen.sort((a, b) => b.share - a.share);
}

function showStill(place) {
  const still = session.stills[place];
  const seconds = `${Math.floor(still.time / 60)}:${(still.time % 60).toFixed(1).padStart(4, "0")}`;
  $("scrub").value = session.place = place;
  $("scrub-time").value = $("scrub").ariaValueText = session.files.length > 1 ? `${place + 1} of ${session.stills.length}` : seconds;
  viewer.show({ ...still, detections: asKnownNow(still.detections) });
  showNearMisses($("dropped-near-misses"), asKnownNow(still.near_misses), (detection) => correctHere({ detection }));
}

async function search(outer, resumed) {
  const own = session;
  const { uploads } = own;
  if (!resumed) await refresh();
  const before = known;
  const found = await briefly(async (signal) => {
    const job = resumed ? claim(resumed, signal) : await start("searches", { uploads }, signal);
    const files = own.files.map(({ name, type }) => ({ name, type }));
    outlastPage("search", { job, files, uploads, paths: [`jobs/${job}`, ...uploads.map((id) => `uploads/${id}`)] }, signal);
    return outcome(job, signal, showProgress);
  }, outer);
  await refresh();
  own.verdicts.clear();
  Object.assign(own, { found, stills: found.stills, place: found.sightings[0]?.best ?? 0, isStale: known !== before });
  note.textContent = found.warnings.join(" ");
}

function correctHere(what) {
  const own = session;
  let verdict;
  correct({ ...own.stills[own.place], view: viewer.view }, what, false, (said) => {
    own.verdicts.delete(verdict);
    if (said) own.verdicts.add((verdict = { about: what.detection.find, ...said }));
    if (own.signal.aborted) return;
    // One photo is searched again at once. A clip could take minutes, so that is only offered.
    const isOnePhoto = own.found ? own.found.frames === 1 : own.files.length === 1 && own.files[0].type.startsWith("image/");
    return isOnePhoto ? working(search) : show();
  });
}

$("scrub").oninput = ({ target }) => showStill(Number(target.value));
$("dropped-search").onclick = () => working(search);
$("dropped-review").onclick = () => askAboutUploads(session.uploads);
$("dropped-teach").onclick = async () => {
  const { uploads, files, found, signal } = session;
  // This dialog stays open underneath, because closing it erases the uploads and the search.
  const ending = await review({ uploads, hasSound: isClip(files[0]) });
  if (ending === "saved" && !found && !signal.aborted) close(dialog);
};
