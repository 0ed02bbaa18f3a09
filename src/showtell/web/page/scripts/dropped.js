// A photo, some photos or a clip: searching it, or teaching from it.

import { briefly, call, outcome, start, upload } from "./api.js";
import { correct } from "./corrections.js";
import { noting, open } from "./dialogs.js";
import { $, counted, progressIn } from "./dom.js";
import { known, row } from "./known.js";
import { review } from "./lesson.js";
import { Viewer } from "./viewer.js";

const dialog = $("dropped");
const note = $("dropped-note");
const showProgress = progressIn($("dropped-work"));
const viewer = new Viewer($("dropped-viewer"), {
  onBox: (detection) => correctHere({ detection }),
  onPoint: (point) => correctHere({ point }),
});

// Of the open dialog: its files, uploads, signal and stills.
let session;

export function useFiles(files) {
  const signal = open(dialog);
  const own = (session = { files, signal, uploads: [], stills: [] });
  $("dropped-title").textContent = files.length > 1 ? counted(files.length, "photo") : files[0].name;
  $("sightings").replaceChildren();
  $("dropped-heading").textContent = "What shall it do with this?";
  $("dropped-hint").textContent = known.length ? "Search it for the things it knows, or teach it the thing that is shown." : "It knows nothing yet, so start by teaching it the thing that is shown.";
  $("dropped-search").hidden = !known.length;
  return working(async () => {
    own.uploads = await upload(files, signal, showProgress);
    own.stills = [await call("GET", `uploads/${own.uploads[0]}/still`, { signal })];
  });
}

async function working(work) {
  const { signal } = session;
  $("dropped-work").hidden = false;
  $("dropped-body").hidden = true;
  showProgress({ stage: "Starting" });
  await noting(note, work);
  if (signal.aborted) return;
  const { stills } = session;
  $("dropped-work").hidden = true;
  $("dropped-body").hidden = false;
  $("dropped-teach").classList.toggle("primary", $("dropped-search").hidden);
  for (const part of dialog.querySelectorAll("[data-needs-picture]")) part.hidden = !stills.length;
  $("scrubbing").hidden = stills.length < 2;
  $("scrub").max = stills.length - 1;
  if (stills.length) showStill(session.first ?? 0);
}

function showStill(place) {
  const still = session.stills[place];
  const seconds = `${Math.floor(still.time / 60)}:${(still.time % 60).toFixed(1).padStart(4, "0")}`;
  $("scrub").value = place;
  $("scrub-time").value = $("scrub").ariaValueText = session.files.length > 1 ? `${place + 1} of ${session.stills.length}` : seconds;
  viewer.show(still);
}

async function search() {
  const own = session;
  const { stills, sightings, frames, warnings } = await briefly(
    async (signal) => outcome(await start("searches", { uploads: own.uploads }, signal), signal, showProgress),
    own.signal,
  );
  Object.assign(own, { stills, first: sightings[0]?.best });
  const remark = (seen) => (frames > 1 ? `${seen} of ${frames} ${own.files.length > 1 ? "photos" : "frames"}` : "");
  $("sightings").replaceChildren(...sightings.map((one) => row(one.name, remark(one.frames), () => showStill(one.best))));
  $("dropped-heading").textContent = sightings.length ? `Found ${counted(sightings.length, "thing")}` : "Nothing that it knows";
  $("dropped-hint").textContent = "Click a wrong box, or a thing that it missed, to correct it.";
  $("dropped-search").hidden = true;
  note.textContent = warnings.join(" ");
}

function correctHere(what) {
  const own = session;
  // One photo is searched again at once. A clip could take minutes, so that is only offered.
  const onChange = () => {
    if (own.signal.aborted) return;
    if (own.stills.length === 1 && own.files[0].type.startsWith("image/")) return working(search);
    $("dropped-search").hidden = false;
  };
  correct(own.stills[$("scrub").value], what, false, onChange);
}

$("scrub").oninput = ({ target }) => showStill(Number(target.value));
$("dropped-search").onclick = () => working(search);
$("dropped-teach").onclick = async () => {
  const { uploads, files } = session;
  // This dialog stays open underneath, because closing it erases the uploads.
  await review({ uploads, hasSound: files[0].type.startsWith("video/") });
  dialog.close();
};
