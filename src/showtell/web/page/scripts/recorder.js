// What the stage shows while a camera records: a countdown, advice and a bar.

import { Refusal } from "./api.js";
import { recordLive, stop } from "./cameras.js";
import { $, pause, setText } from "./dom.js";
import { coach } from "./live.js";
import { holdPage } from "./pages.js";

const TICK_MILLISECONDS = 100;

const ADVICE = {
  good: "Good, keep going",
  "too dark": "Too dark: find more light",
  "too fast": "Too fast: slow down",
  "move it": "Move it about",
  closer: "Bring it closer",
  "turn it": "Turn it round",
};

export let isRecording = false;

/**
 * Records footage for the job at `path`, until the camera stops if that is sooner.
 * The plan has `path`, `seconds` and `hint`, and may have `countdown`, `microphone` (which is then
 * stopped), `heeds(advice)`, `isEnough()`, `onJob(id)` and `wantsFile`.
 */
export async function record(camera, signal, plan) {
  const { path, seconds, hint, countdown = 0, microphone, wantsFile, heeds = () => true, isEnough = () => false } = plan;
  const advise = (advice) => {
    setText($("advice"), advice && heeds(advice) ? ADVICE[advice] : "");
    $("advice").classList.toggle("good", advice === "good");
  };
  let isCounting = true;
  holdPage((isRecording = true));
  $("hud").hidden = false;
  $("camera-bar").inert = true;
  $("recorded").value = 0;
  $("hud-hint").textContent = "Hold it up";
  $("hud").scrollIntoView({ block: "nearest" });
  advise(null);
  const onAdvice = (advice) => advise(isCounting && advice !== "too dark" ? null : advice);
  coach(onAdvice);
  try {
    for (let count = countdown; count > 0; count--) {
      $("count").textContent = count;
      if (!camera.hasEnded) await pause(1000, signal);
    }
    if (camera.hasEnded) throw new Refusal({ detail: "The camera stopped before the recording began. Nothing was saved." });
    isCounting = false;
    $("count").textContent = "";
    $("hud-hint").textContent = hint;
    const { job, finish } = wantsFile && camera.film ? camera.film(signal) : await recordLive(camera, path, seconds, signal, microphone);
    if (job) {
      plan.onJob?.(job);
      coach(onAdvice, job);
    }
    const start = performance.now();
    while ($("recorded").value < 1 && !isEnough() && !camera.hasEnded) {
      await pause(TICK_MILLISECONDS, signal);
      $("recorded").value = (performance.now() - start) / 1000 / seconds;
    }
    const filmed = ((performance.now() - start) / 1000).toFixed(1);
    const warnings = camera.hasEnded ? [`The camera stopped after ${filmed} seconds.`] : [];
    return { ...(await finish()), warnings };
  } finally {
    stop(microphone);
    holdPage((isRecording = false));
    $("hud").hidden = true;
    $("camera-bar").inert = false;
    $("count").textContent = "";
    coach(null);
  }
}
