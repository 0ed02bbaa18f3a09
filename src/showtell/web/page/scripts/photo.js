// One photo of the library, large: stepping to the next, and teaching or correcting on it.

import { call } from "./api.js";
import { correct } from "./corrections.js";
import { close, open } from "./dialogs.js";
import { $, hasMouse, quoted, setText } from "./dom.js";
import { onChange } from "./known.js";
import { dateOf, minutes } from "./times.js";
import { polygonOf, Viewer } from "./viewer.js";

const SWIPE_PIXELS = 50;
const STANDINGS = { maybe: "a near miss", confirmed: "confirmed", denied: "denied" };
const dialog = $("photo");
const viewer = new Viewer($("photo-viewer"), { zooms: true, onBox: (detection) => askAbout({ detection }), onPlace: askAbout });
viewer.pans = true;

// Of the open dialog: what `openPhoto` was given, its signal, the photos being read by their ids, and the one in sight.
let session;

/**
 * Shows the photo at that `place` of `ids`, as one of `object()`'s, if that gives any.
 * `answer(ids, said)` saves a yes or no, or takes a no back, and `onCorrection(named)` hears of all else, with
 * the thing that was pointed at and named, if any. Resolves to the id that was last in sight.
 */
export function openPhoto(given) {
  const signal = open(dialog);
  const own = (session = { ...given, signal, reading: new Map() });
  onChange(readAgain, signal);
  viewer.show({ size: [4, 3] });
  setText($("photo-title"), "");
  setText($("photo-facts"), "");
  turnTo(own.place);
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(own.ids[own.place])));
}

function read(id) {
  const { reading, object, signal } = session;
  const query = object() && { name: object().name };
  if (!reading.has(id)) reading.set(id, call("GET", `photos/${id}`, { query, signal }).catch(({ message }) => ({ trouble: message })));
  return reading.get(id);
}

function readAgain() {
  session.reading.clear();
  return show();
}

function turnTo(place) {
  if (!(place in session.ids)) return;
  Object.assign(session, { place, shown: null });
  $("photo-previous").hidden = place === 0;
  $("photo-next").hidden = place === session.ids.length - 1;
  dialog.ariaBusy = "true";
  return show();
}

async function show() {
  const own = session;
  const { ids, place, reading } = own;
  const asked = read(ids[place]);
  const photo = await asked;
  if (own.signal.aborted || own.place !== place || reading.get(ids[place]) !== asked) return;
  const { file = "", folder, taken, is_video: isVideo, standing, denied = [], still, trouble } = photo;
  const object = own.object();
  const isDenied = own.isOfDenied || standing === "denied"; // Something else in it may still be found.
  const isFound = Boolean(object && still && standing) && !isDenied;
  if (!own.shown) viewer.view = undefined;
  own.shown = photo;
  dialog.ariaBusy = null;
  viewer.show(still ? { ...still, outline: denied.map(polygonOf) } : { size: [4, 3] });
  setText($("photo-title"), file);
  setText($("photo-facts"), [taken && dateOf(taken), isVideo && still && `video, at ${minutes(still.time)}`, folder, STANDINGS[standing]].filter(Boolean).join(" · "));
  setText($("photo-trouble"), trouble ?? "");
  $("photo-teach").hidden = $("photo-hint").hidden = !still;
  $("photo-take-back").hidden = !isDenied;
  $("photo-no").hidden = !isFound;
  $("photo-yes").hidden = !isFound || standing === "confirmed";
  if (isFound) setText($("photo-no").firstChild, `Not ${quoted(object.name)}`);
  const neighbours = [ids[place + 1], ids[place - 1]].filter((id) => id !== undefined);
  for (const id of reading.keys()) if (id !== ids[place] && !neighbours.includes(id)) reading.delete(id);
  neighbours.forEach(read);
}

function askAbout(place) {
  const own = session;
  if (!own.shown?.still) return;
  const { id, frame, still } = own.shown;
  correct({ ...still, photo: { id, frame }, view: viewer.view }, place, false, (_, named) => {
    const isElsewhere = named && !place.detection && named.id !== own.object()?.id && !own.signal.aborted;
    if (isElsewhere) close(dialog);
    return own.onCorrection(isElsewhere ? named : undefined);
  });
}

function say(said) {
  const { shown, place, ids } = session;
  if (!shown) return;
  const saving = session.answer([shown.id], said);
  if (place + 1 in ids) turnTo(place + 1);
  else if (said?.answer !== "yes") close(dialog);
  return saving;
}

const step = (by) => turnTo(session.place + by);
$("photo-previous").onclick = () => step(-1);
$("photo-next").onclick = () => step(1);
$("photo-teach").onclick = () => askAbout({});
$("photo-yes").onclick = () => say({ answer: "yes" });
$("photo-no").onclick = () => say({ answer: "no" });
$("photo-take-back").onclick = () => say();
$("photo-hint").textContent = `${hasMouse() ? "Click" : "Tap"} a thing and name it, to find its other photos.`;
dialog.addEventListener("keydown", ({ key, defaultPrevented, altKey }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !defaultPrevented && !altKey) step(by);
});

let swipe;
$("photo-viewer").addEventListener("pointerdown", (event) => (swipe = event.isPrimary && !viewer.view ? event : null));
$("photo-viewer").addEventListener("pointerup", ({ clientX, clientY }) => {
  const [across, down] = swipe ? [swipe.clientX - clientX, swipe.clientY - clientY] : [0, 0];
  swipe = null;
  if (Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) step(Math.sign(across));
});
