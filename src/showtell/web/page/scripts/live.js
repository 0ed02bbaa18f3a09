// The live picture: choosing a camera, and trading its frames for boxes or advice.

import { address, reconnect, server, UNREACHABLE } from "./api.js";
import { BrowserCamera, listCameras, ServerCamera } from "./cameras.js";
import { correct } from "./corrections.js";
import { $, counted, make, pause, setText, visibilityChange } from "./dom.js";
import { current, known, onChange } from "./known.js";
import { showInView } from "./in-view.js";
import { isLogging, logQuery, noteFrame, noteOff, onLogChange } from "./log-switch.js";
import { showNearMisses } from "./near-misses.js";
import { askAboutLive, beginReview } from "./review.js";
import { Viewer } from "./viewer.js";
import { inPlainWords } from "./wording.js";

const RETRY_MILLISECONDS = 1500;
const HIDDEN_MILLISECONDS = 250; // Between the frames of a hidden tab, which only the history needs.
const SURE_MILLISECONDS = 1500; // The engine's first answer takes a moment.
// Safari lets a person accept an unknown certificate for a page, but not for its socket.
const NO_SOCKET = "The live picture cannot connect. On an iPhone or iPad, install and trust the certificate. A proxy must pass on WebSockets.";
const INVITATION = ["Hold it up. Say its name. See it found.", "Show the camera a thing once, and it will know that very thing from then on."];

const video = make("video", { muted: true, playsInline: true });
const viewer = new Viewer($("live"), { video, onBox: correctBox, onPlace: correctPlace });
let camera = null;
let isWanted = false;
let opening = null;
let socket = null;
let latest = null;
let onAdvice = null;
let job = ""; // The id of the one that records the frames.
let emptySince = 0;
let refusals = 0; // Sockets in a row that did not open, though the server was there.
let review = null; // The id of the one that gathers the camera's doubtful finds while the page is open.

function correctBox(detection) {
  correct(latest, { detection }, camera.mirrored);
}

function correctPlace(place) {
  if (latest) correct(latest, place, camera.mirrored);
}

function cover(title, text, offer = true) {
  $("cover").hidden = false;
  $("cover-title").textContent = title;
  $("cover-text").textContent = text;
  $("camera-on").hidden = !offer;
}

/** The camera, turned on if need be; null if that fails, and then the stage says why. */
export async function needCamera(id = localStorage.camera ?? (server.camera ? "server" : "")) {
  isWanted = true;
  opening ??= camera ? null : openCamera(id).finally(() => (opening = null));
  await opening;
  return camera;
}

async function openCamera(id) {
  cover("Starting the camera…", "If your browser asks, allow it.", false);
  try {
    const isServers = id === "server" && server.camera;
    camera = isServers ? new ServerCamera() : await BrowserCamera.open(video, id === "server" ? "" : id);
    camera.onended = () => turnOff("The camera stopped", "It may have been unplugged.");
    $("cover").hidden = true;
    show({ size: [video.videoWidth || 4, video.videoHeight || 3] });
  } catch (error) {
    cover("The camera did not start", error.message);
  }
  if (camera && !review) await renewReview();
  if (!isWanted) return turnOff();
  connect();
  await showCameras(id);
}

async function renewReview() {
  review = await beginReview(new AbortController().signal).catch(() => null); // Finding needs none.
}

/** Only a socket's last answer vouches for the count. */
function showWaiting(count) {
  setText($("live-questions"), counted(count ?? 0, "question"));
  $("live-questions").hidden = !count || !known.length;
}

async function showCameras(asked) {
  const cameras = await listCameras();
  $("cameras").replaceChildren(...cameras.map(({ id, label }) => new Option(label, id)));
  $("cameras").selectedIndex = Math.max(0, cameras.findIndex(({ id }) => id === (camera?.id ?? asked)));
  $("camera-controls").hidden = !camera && cameras.length < 2;
  $("camera-off").hidden = !camera;
}

export const isOn = () => camera !== null;

export function turnOff(...why) {
  isWanted = false;
  camera?.close();
  camera = null;
  noteOff();
  connect();
  cover(...(why.length ? why : INVITATION));
  $("camera-controls").hidden = true;
  show({ size: [4, 3] });
}

/** Turns the camera on if that needs no question. */
export async function resume() {
  const permission = await navigator.permissions?.query({ name: "camera" }).catch(() => null);
  if (server.camera || permission?.state === "granted") await needCamera();
}

/** Asks for advice in place of boxes; null goes back to boxes. The frames also go to the `recorder` job. */
export function coach(listener, recorder = "") {
  [onAdvice, job] = [listener, recorder];
  if (latest) show({ ...latest, detections: undefined });
  connect();
}

/** Opens, replaces or closes the socket. Nothing is sent while a dialog hides the picture. */
function connect() {
  socket?.close();
  socket = null;
  showWaiting();
  if (!camera || document.querySelector("dialog[open]")) return;
  const url = new URL(address("live", { ...camera.query, ...logQuery(), coach: Boolean(onAdvice), job, review: review ?? "" }), location);
  url.protocol = url.protocol.replace("http", "ws");
  const own = (socket = new WebSocket(url));
  let sent;
  let hasRenewed = false;
  let hasOpened = false;
  // One frame is under way at a time, so that a slow server drops frames and never lags.
  const next = async () => {
    while (document.hidden && socket === own) {
      await (isLogging() ? pause(HIDDEN_MILLISECONDS) : visibilityChange());
      if (isLogging() && !camera?.isFrozen) break;
    }
    if (socket === own) sent = await camera.send(own, Boolean(job));
  };
  own.onopen = () => {
    [hasOpened, refusals] = [true, 0];
    emptySince = performance.now();
    next();
  };
  own.onmessage = ({ data }) => {
    if (socket !== own) return;
    const answer = JSON.parse(data);
    if (answer.detail) {
      trouble(inPlainWords(answer.detail));
      setTimeout(next, RETRY_MILLISECONDS);
      return;
    }
    show(answer);
    latest = { picture: sent, ...answer };
    noteFrame();
    onAdvice?.(answer.advice);
    // The server lets go of a review that is long unused, and of all when it restarts.
    if (answer.detections && answer.waiting === undefined && !hasRenewed) {
      hasRenewed = true;
      renewReview().then(() => review && socket === own && connect());
    }
    next();
  };
  own.onclose = async ({ reason }) => {
    if (socket !== own) return;
    trouble(reason || (refusals ? NO_SOCKET : UNREACHABLE));
    const wasAway = await reconnect();
    refusals = hasOpened || wasAway || !server.run ? 0 : refusals + 1;
    setTimeout(() => socket === own && connect(), RETRY_MILLISECONDS);
  };
}

function show(answer) {
  latest = null;
  viewer.show(camera instanceof ServerCamera ? answer : { ...answer, picture: null }, camera?.mirrored);
  $("live").inert = !camera || Boolean(onAdvice);
  showWaiting(answer.waiting);
  showInView(answer.detections, correctBox, answer.detections && answer.unplaced);
  showNearMisses($("live-near-misses"), answer.detections && answer.near_misses, correctBox);
  if (answer.detections?.length !== 0 || answer.unplaced) emptySince = performance.now();
  note(known.length && performance.now() - emptySince > SURE_MILLISECONDS ? "Nothing it knows here" : "");
}

function trouble(text) {
  show({ size: latest?.size ?? [video.videoWidth || 4, video.videoHeight || 3] });
  note(text);
}

function note(text) {
  setText($("live-note"), text);
  $("live-note").hidden = !text;
}

$("live-questions").onclick = () => askAboutLive(review, camera?.mirrored ?? false);
$("camera-on").onclick = () => needCamera();
$("camera-off").onclick = () => turnOff();
$("cameras").onchange = ({ target }) => {
  const id = (localStorage.camera = target.value);
  turnOff();
  return needCamera(id);
};
navigator.mediaDevices?.addEventListener("devicechange", () => camera && showCameras());
// A track keeps its name for a moment, and that name may now be another object's.
onChange((before) => {
  if (!camera || before.every((object) => current(object)?.name === object.name)) return;
  if (latest) show({ ...latest, detections: undefined });
  connect();
});
onLogChange(connect);
new MutationObserver(connect).observe(document.body, { subtree: true, attributeFilter: ["open"] });
turnOff();
