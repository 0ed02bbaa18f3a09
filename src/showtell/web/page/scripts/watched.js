// The cameras that the server watches. One request at a time serves them all, since a browser allows only six.

import { call, SILENCE_MILLISECONDS } from "./api.js";
import { pause, visibilityChange } from "./dom.js";
import { when } from "./times.js";

const POLL_MILLISECONDS = 200;
const RETRY_MILLISECONDS = 1500;
const STATES = { connecting: "Connecting…", live: "Live", dark: "Too dark to see", down: "Down", refused: "Login refused" };

/**
 * Tells `show` of the cameras until the signal aborts. `wanted()` gives the names whose pictures are in
 * sight, as `small` or `full`, or nothing if none of it is. Then, and in a hidden tab, nothing is asked.
 */
export async function followCameras(wanted, show, signal) {
  let held = new Map(); // Pictures by their stamps.
  for (; ; await pause(POLL_MILLISECONDS, signal)) {
    while (document.hidden) await visibilityChange(signal);
    const names = wanted();
    if (!names) continue;
    const query = Object.entries({ ...names, unless: [...held.keys()] }).flatMap(([key, values]) => values.map((value) => [key, value]));
    // A refusal is in the banner already. Meanwhile no picture may pass for a live one.
    const silence = setTimeout(() => show(null), SILENCE_MILLISECONDS);
    const cameras = await call("GET", "cameras", { query, signal, onAway: () => show(null) }).catch(() => null);
    clearTimeout(silence);
    signal.throwIfAborted();
    for (const camera of cameras ?? []) camera.picture ??= held.get(camera.stamp);
    held = new Map(cameras?.filter(({ stamp }) => stamp).map(({ stamp, picture }) => [stamp, picture]));
    show(cameras);
    if (!cameras) await pause(RETRY_MILLISECONDS, signal);
  }
}

/** What stands for a camera while the server cannot be asked. */
export const unknown = (camera) => ({ ...camera, state: "unknown", detail: null, picture: null, stamp: null, detections: [], near_misses: [] });

/** Fills a badge. */
export function showHealth(badge, { state, since }) {
  const words = ["down", "dark"].includes(state) ? `${STATES[state]} since ${when(since)}` : (STATES[state] ?? "Out of reach");
  if (badge.textContent !== words) badge.textContent = words;
  badge.dataset.state = state;
}

/** Why there is no picture, and what will come of it. */
export function troubleOf({ state, detail }) {
  const outlook = { down: "It is being tried again.", refused: "Mend its login in the service's file, and start that again." };
  return [detail, outlook[state]].filter(Boolean).join(" ");
}
