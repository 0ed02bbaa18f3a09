// Starting up, moving between the pages, and taking files.

import { connect, Refusal, showTrouble } from "./api.js";
import { toast } from "./dialogs.js";
import { discoverIn } from "./discovery.js";
import { $, pause } from "./dom.js";
import { resumeSearch, useFiles } from "./dropped.js";
import { refreshHistory } from "./history.js";
import { refreshJobs } from "./jobs.js";
import { refresh } from "./known.js";
import { resumeLesson } from "./lesson.js";
import { isOn, needCamera, resume, turnOff } from "./live.js";
import { addLessonFrom } from "./objects.js";
import { isRecording } from "./recorder.js";
import { resumeReview } from "./review.js";
import { offerSpeech } from "./teach-dialog.js";

const PAGES = ["camera", "objects", "discover"];
const REFRESH_MILLISECONDS = 1000;
let page;
let restoreCamera = resume;

function showPage() {
  const asked = PAGES.find((name) => location.hash === `#${name}`) ?? PAGES[0];
  if (isRecording) return history.replaceState(null, "", `#${page}`);
  page = asked;
  for (const part of document.querySelectorAll("[data-page]")) part.hidden = !part.dataset.page.includes(page);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
}

// The camera is never on while its picture is out of sight.
addEventListener("hashchange", () => {
  const cameFrom = page;
  showPage();
  if (page === "objects") {
    restoreCamera = isOn() ? needCamera : null;
    turnOff();
    reach(refreshHistory);
  } else if (cameFrom === "objects") restoreCamera?.();
});

const takesFiles = () => !isRecording && !document.querySelector("dialog[open]:not(#object)");

function take(files) {
  const use = $("object").open ? addLessonFrom : location.hash === "#discover" ? discoverIn : useFiles;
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
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button:not(.choice), .frame") && swallow(event), true);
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
    if (!document.hidden) await reach(() => refresh().then(refreshJobs).then(refreshHistory));
  }
}

showPage();
while (!(await reach(() => Promise.all([connect(), refresh()])))) await pause(REFRESH_MILLISECONDS);
keepCurrent();
reach(refreshHistory);
document.addEventListener("visibilitychange", () => document.hidden || reach(refresh));
resumeSearch();
resumeLesson();
resumeReview();
reach(refreshJobs);
offerSpeech();
if (page !== "objects") await resume();
