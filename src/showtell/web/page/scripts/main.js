// Starting up, keeping up with the server, and taking files.

import { connect, onServer, Refusal, server, showTrouble } from "./api.js";
import { refreshDay } from "./day.js";
import { toast } from "./dialogs.js";
import { discoverIn } from "./discovery.js";
import { $, pause } from "./dom.js";
import { resumeSearch, useFiles } from "./dropped.js";
import { refreshJobs } from "./jobs.js";
import { refresh } from "./known.js";
import { resumeLesson } from "./lesson.js";
import { isOn, needCamera, resume, turnOff } from "./live.js";
import { addLessonFrom } from "./objects.js";
import { onPage, page, setHome } from "./pages.js";
import { hasLibrary } from "./photos.js";
import { isRecording } from "./recorder.js";
import { resumeReview } from "./review.js";
import "./rooms.js";
import { offerSpeech } from "./teach-dialog.js";
import { hasHistory, readWhere, refreshWhere } from "./where.js";

const REFRESH_MILLISECONDS = 1000;
let restoreCamera = resume;
let hadCamera = false;

// This device's camera is on only on the pages that show its picture.
onPage(() => {
  const hasCamera = !$("live").closest("[data-page]").hidden;
  if (hasCamera && !hadCamera) restoreCamera?.();
  if (hadCamera && !hasCamera) {
    restoreCamera = isOn() ? needCamera : null;
    turnOff();
  }
  hadCamera = hasCamera;
});

onServer(() => ($("rooms-link").hidden = !server.cameras));

const takesFiles = () => !isRecording && !document.querySelector("dialog[open]:not(#object)");

function take(files) {
  const use = $("object").open ? addLessonFrom : page === "discover" ? discoverIn : useFiles;
  if (files.length && takesFiles()) use([...files]);
}

$("choose-file").onclick = $("choose-video").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  take(target.files);
  target.value = "";
};
addEventListener("paste", (event) => take(event.clipboardData.files));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("dropping").hidden = !takesFiles();
});
addEventListener("dragleave", ({ relatedTarget }) => ($("dropping").hidden ||= !relatedTarget));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("dropping").hidden = true;
  take(event.dataTransfer.files);
});

// By a double click's second half, another button may have moved under the pointer. So with a held key.
const swallow = (event) => {
  event.preventDefault();
  event.stopPropagation();
};
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button:not(.choice, .repeats), .frame") && swallow(event), true);
addEventListener("keydown", (event) => event.repeat && ["Enter", "Escape"].includes(event.key) && swallow(event), true);

addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") return event.preventDefault();
  if (event.reason instanceof Refusal) event.preventDefault();
  toast(event.reason instanceof Refusal ? event.reason.message : "Something went wrong in the page. Reload it, and try again.");
});

/** Whether the server answered. If not, a banner says why. */
async function reach(request) {
  const trouble = await request().then(() => "", (error) => error.message);
  showTrouble(trouble);
  return !trouble;
}

// Other tabs and the command line change the memory too.
async function keepCurrent() {
  for (;;) {
    await pause(REFRESH_MILLISECONDS);
    if (!document.hidden) await reach(() => refresh().then(refreshJobs).then(refreshWhere).then(refreshDay));
  }
}

while (!(await reach(() => Promise.all([connect(), refresh()])))) await pause(REFRESH_MILLISECONDS);
const isRead = await reach(readWhere);
setHome(server.cameras || (isRead && hasHistory()) ? "where" : (await hasLibrary()) ? "photos" : "camera");
keepCurrent();
document.addEventListener("visibilitychange", () => document.hidden || reach(refresh));
resumeSearch();
resumeLesson();
resumeReview();
reach(refreshJobs);
offerSpeech();
