// Starting up, moving between the pages, and taking files.

import { connect } from "./api.js";
import { toast } from "./dialogs.js";
import { discoverIn } from "./discovery.js";
import { $, pause } from "./dom.js";
import { useFiles } from "./dropped.js";
import { refresh } from "./known.js";
import { isOn, needCamera, resume, turnOff } from "./live.js";
import "./objects.js";
import { isRecording } from "./recorder.js";
import { offerSpeech } from "./teach-dialog.js";

const PAGES = ["camera", "objects", "discover"];
const RETRY_MILLISECONDS = 1500;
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
  } else if (cameFrom === "objects") restoreCamera?.();
  refresh();
});

const takesFiles = () => !isRecording && !document.querySelector("dialog[open]");

function take(files) {
  if (files.length && takesFiles()) (page === "discover" ? discoverIn : useFiles)([...files]);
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

// The command line may have changed the memory meanwhile.
addEventListener("focus", () => refresh().catch(() => {}));
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
  else toast(event.reason.message);
});

showPage();
for (;;) {
  try {
    await Promise.all([connect(), refresh()]);
    break;
  } catch (error) {
    Object.assign($("offline"), { hidden: false, textContent: error.message });
    await pause(RETRY_MILLISECONDS);
  }
}
$("offline").hidden = true;
offerSpeech();
if (page !== "objects") await resume();
