// The Teach button: a countdown and a wave, and then the lesson to look over.

import { briefly } from "./api.js";
import { $, quoted } from "./dom.js";
import { review } from "./lesson.js";
import { needCamera } from "./live.js";
import { isRecording, record } from "./recorder.js";
import { canRecordSound, openMicrophone } from "./speech.js";

const COUNTDOWN_SECONDS = 3;
const WAVE_SECONDS = 5;

/** Teaches a new thing from the camera or, given a name, adds a lesson. */
export async function teach(name = "") {
  if (location.hash !== "#camera") {
    location.hash = "camera";
    await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  }
  const camera = await needCamera();
  if (!camera || isRecording) return;
  const cancel = new AbortController();
  $("teach-cancel").onclick = () => cancel.abort();
  $("recording-title").textContent = name ? `Show ${quoted(name)} again` : "Show it to the camera";
  const wantsAnother = await briefly(async (signal) => {
    let footage;
    showRecordingCard(true);
    try {
      const microphone = !name && canRecordSound() && $("listen").checked ? await openMicrophone() : null;
      const hint = microphone ? "Wave it, and say “This is a …”" : "Wave it and turn it";
      const plan = { path: "drafts", seconds: WAVE_SECONDS, countdown: COUNTDOWN_SECONDS, hint, microphone };
      footage = await record(camera, signal, plan);
    } finally {
      showRecordingCard(false);
    }
    return review(footage, name);
  }, cancel.signal);
  if (wantsAnother) await teach(name);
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
