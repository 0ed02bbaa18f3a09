// The switch that has this browser's camera keep a history, and its room. All tabs share both, for each memory.

import { onServer, server } from "./api.js";
import { $, setText, typedIn } from "./dom.js";
import { when } from "./times.js";

const TYPING_MILLISECONDS = 1500; // A pause this long ends a name. Until then, half of one would be logged.
const GAP_MILLISECONDS = 10000; // Without a frame for this long, a thing could come and go unseen.
const changes = new EventTarget();
let typing = null;
let told = "{}";
let lastLogged = null;
let wasHidden = false;

// Another memory may be served at this address, and nobody asked that one for a history.
const key = () => `log ${server.memory}`;
const stored = () => ({ isOn: false, place: "", ...JSON.parse(localStorage[key()] ?? "{}") });

// Or two phones would each take the other's things to be gone.
const device = () => (localStorage.device ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));

export const isLogging = () => stored().isOn;

/** What the live picture's socket is asked for. */
export const logQuery = () => (isLogging() && !typing ? { log: true, place: stored().place, device: device(), memory: server.memory } : {});

export const onLogChange = (listener) => changes.addEventListener("change", () => listener());

function show() {
  const { isOn, place } = stored();
  $("log").checked = isOn;
  $("log").disabled = !server.memory;
  $("place").hidden = !isOn;
  if (typedIn($("place")) !== place) $("place").value = place;
  if (!isOn) lastLogged = null;
  const query = JSON.stringify(logQuery());
  if (query === told) return;
  told = query;
  changes.dispatchEvent(new Event("change"));
}

function store(change) {
  localStorage[key()] = JSON.stringify({ ...stored(), ...change });
  show();
}

function beginTyping() {
  clearTimeout(typing);
  typing = setTimeout(endTyping, TYPING_MILLISECONDS);
}

function endTyping() {
  clearTimeout(typing);
  typing = null;
  show();
}

/** Hears of each frame that was answered. Phones stop a hidden tab's camera, and that is owned up to. */
export function noteFrame() {
  const now = Date.now();
  if (lastLogged && wasHidden && now - lastLogged > GAP_MILLISECONDS) {
    const words = `Nothing was remembered from ${when(lastLogged)} to ${when(now)}, while this tab was hidden. Keep it in front, with the screen on.`;
    setText($("log-gap"), words);
  }
  [lastLogged, wasHidden] = [isLogging() ? now : null, document.hidden];
}

/** The camera is off on purpose, so the time until its next frame is no gap. */
export const noteOff = () => (lastLogged = null);

$("log").onchange = ({ target }) => {
  setText($("log-gap"), "");
  store({ isOn: target.checked });
};
$("place").oninput = ({ target }) => {
  beginTyping();
  store({ place: typedIn(target) });
};
$("place").onchange = endTyping;
document.addEventListener("visibilitychange", () => (wasHidden ||= document.hidden));
addEventListener("storage", () => {
  if (stored().place !== typedIn($("place"))) beginTyping(); // In another tab.
  show();
});
onServer(show);
