// A photo, some photos or a clip: searching it, or teaching from it.

import { briefly, firstStill, outcome, start, upload } from "./api.js";
import { correct } from "./corrections.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, counted, progressIn } from "./dom.js";
import { called, current, known, onChange, refresh, row } from "./known.js";
import { review } from "./lesson.js";
import { showNearMisses } from "./near-misses.js";
import { askAboutUploads } from "./review.js";
import { Viewer } from "./viewer.js";

const dialog = $("dropped");
const note = $("dropped-note");
const showProgress = progressIn($("dropped-work"));
const viewer = new Viewer($("dropped-viewer"), {
  onBox: (detection) => correctHere({ detection }),
  onPlace: correctHere,
});

// Of the open dialog: its files, uploads, signal, stills, the place in view, the task in hand, and
// the last search, with the object that each name in it stood for.
let session;

const isClip = (file) => file.type.startsWith("video/");

export function useFiles(files) {
  const signal = open(dialog);
  // A clip among photos is left out, so it must not be the one that is shown.
  files = files.toSorted((a, b) => isClip(a) - isClip(b));
  const own = (session = { files, signal, uploads: [], stills: [], place: 0 });
  $("dropped-title").textContent = files.length > 1 ? counted(files.length, "file") : files[0].name;
  signal.onabort = () => own.task && toast("Cancelled. Nothing was saved.");
  onChange(() => {
    own.isStale = true;
    show();
  }, signal);
  return working(async () => {
    own.uploads = await upload(files, signal, showProgress);
    own.stills = [await firstStill(own.uploads, signal)];
  });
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
  const remark = (seen) => (found.frames > 1 ? `${seen} of ${found.frames} ${files.length > 1 ? "photos" : "frames"}` : "");
  const rows = asNamedNow(found?.sightings).map((one) => row(one.name, remark(one.frames), () => showStill(one.best)));
  $("sightings").replaceChildren(...rows);
  [$("dropped-heading").textContent, $("dropped-hint").textContent] = wording(rows.length);
  if (stills.length) showStill(session.place);
}

function wording(things) {
  if (session.found) return [things ? `Found ${counted(things, "thing")}` : "Nothing that it knows", "Click a wrong box, or a thing that it missed, to correct it."];
  const hint = known.length ? "Search it for the things it knows, or teach it the thing that is shown." : "It knows nothing yet, so start by teaching it the thing that is shown.";
  return ["What shall it do with this?", hint];
}

/** Sightings or detections under their objects' names of now, without those that are gone. */
function asNamedNow(finds = []) {
  return finds.flatMap((find) => {
    const object = current(called(find.name, session.found.objects));
    return object ? [{ ...find, name: object.name, colour: object.colour }] : [];
  });
}

function showStill(place) {
  const still = session.stills[place];
  const seconds = `${Math.floor(still.time / 60)}:${(still.time % 60).toFixed(1).padStart(4, "0")}`;
  $("scrub").value = session.place = place;
  $("scrub-time").value = $("scrub").ariaValueText = session.files.length > 1 ? `${place + 1} of ${session.stills.length}` : seconds;
  viewer.show({ ...still, detections: asNamedNow(still.detections) });
  showNearMisses($("dropped-near-misses"), asNamedNow(still.near_misses), (detection) => correctHere({ detection }));
}

async function search(outer) {
  const own = session;
  await refresh();
  const before = known;
  const found = await briefly(async (signal) => outcome(await start("searches", { uploads: own.uploads }, signal), signal, showProgress), outer);
  // A search takes up changes as it goes, so a name that is new since it began counts too.
  found.objects = [...before, ...known];
  Object.assign(own, { found, stills: found.stills, place: found.sightings[0]?.best ?? 0, isStale: known !== before });
  note.textContent = found.warnings.join(" ");
}

function correctHere(what) {
  const own = session;
  // One photo is searched again at once. A clip could take minutes, so that is only offered.
  const isOnePhoto = own.files.length === 1 && own.files[0].type.startsWith("image/") && own.stills.length === 1;
  correct(own.stills[own.place], what, false, () => isOnePhoto && !own.signal.aborted && working(search));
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
