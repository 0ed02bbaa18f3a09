// The Teach button: a countdown and a wave, and then the lesson to look over.

import { briefly } from "./api.js";
import { toast } from "./dialogs.js";
import { $, quoted, warnOfLeaving } from "./dom.js";
import { current, onChange } from "./known.js";
import { review } from "./lesson.js";
import { needCamera } from "./live.js";
import { goTo } from "./pages.js";
import { isRecording, record } from "./recorder.js";
import { canRecordSound, openMicrophone } from "./speech.js";

const COUNTDOWN_SECONDS = 3;
const WAVE_SECONDS = 5;

let isTeaching = false;

/** Teaches a new thing from the camera or, given an object, adds a lesson. */
export async function teach(object) {
  if (isTeaching) return;
  isTeaching = true;
  try {
    if (!isRecording) goTo("camera");
    while ((await takeLesson(object)) === "again");
  } catch (error) {
    if (error.name !== "AbortError") throw error;
    toast("Cancelled. Nothing was saved.");
  } finally {
    isTeaching = false;
  }
}

async function takeLesson(object) {
  const camera = await needCamera();
  if (!camera || isRecording) return;
  const cancel = new AbortController();
  $("teach-cancel").onclick = () => cancel.abort();
  const name = () => current(object)?.name ?? "";
  const showTitle = () => ($("recording-title").textContent = name() ? `Show ${quoted(name())} again` : "Show it to the camera");
  return briefly(async (signal) => {
    let footage;
    warnOfLeaving(signal);
    onChange(showTitle, signal);
    showTitle();
    showRecordingCard(true);
    try {
      const microphone = !object && canRecordSound() && $("listen").checked ? await openMicrophone() : null;
      const hint = microphone ? "Wave it, and say “This is a …”" : "Wave it and turn it";
      const plan = { path: "drafts", seconds: WAVE_SECONDS, countdown: COUNTDOWN_SECONDS, hint, microphone };
      footage = await record(camera, signal, plan);
    } finally {
      showRecordingCard(false);
    }
    signal.throwIfAborted();
    return review(footage, object);
  }, cancel.signal);
}

function showRecordingCard(isShown) {
  $("teach-card").hidden = isShown;
  $("recording-card").hidden = !isShown;
  $(isShown ? "teach-cancel" : "teach").focus({ preventScroll: true });
}

export function offerSpeech() {
  $("listen-choice").hidden = $("say").hidden = !canRecordSound();
  if (canRecordSound()) $("last-step").textContent = "Say its name";
}

$("listen").checked = localStorage.listen !== "false";
$("listen").onchange = ({ target }) => (localStorage.listen = target.checked);
$("teach").onclick = $("teach-another").onclick = () => teach();
addEventListener("keydown", ({ key }) => key === "Escape" && !$("recording-card").hidden && $("teach-cancel").click());
