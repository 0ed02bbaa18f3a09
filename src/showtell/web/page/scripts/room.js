// One watched camera at full resolution: teaching and correcting on its picture, and drawing its areas.

import { AreaEditor } from "./areas.js";
import { correct } from "./corrections.js";
import { open } from "./dialogs.js";
import { $, hasMouse, quoted, setText, showKeyed } from "./dom.js";
import { called, row } from "./known.js";
import { showNearMisses } from "./near-misses.js";
import { Viewer } from "./viewer.js";
import { followCameras, showHealth, troubleOf, unknown } from "./watched.js";

const CLOSE_SIDE = 480; // Pixels of the picture's width in which a thing of 32 can be made out.
const CONTEXT = 3; // Times a find's own size.
const dialog = $("room");
const areas = new AreaEditor();
const viewer = new Viewer($("room-viewer"), {
  zooms: true,
  layer: areas.layer,
  onBox: correctBox,
  onPlace: (place) => (mode === "things" ? askAbout(place) : areas.place(place)),
});
let camera;
let mode;
let isFull; // Whether the picture in hand is at full resolution, as its tile's was not.

export function enterRoom(known) {
  const signal = open(dialog);
  $("room-title").textContent = known.name;
  isFull = false;
  areas.start(known, signal);
  camera = known;
  useMode("things");
  viewer.view = undefined;
  const wanted = () => (document.querySelectorAll("dialog[open]").length === 1 ? { full: [known.name] } : null);
  const hear = (cameras) => {
    camera = cameras?.find(({ name }) => name === known.name) ?? unknown(camera);
    isFull = Boolean(camera.picture);
    areas.hear(camera);
    show();
  };
  return followCameras(wanted, hear, signal);
}

function show() {
  const { size, picture, detections, near_misses } = camera;
  viewer.show({ size: size ?? [16, 9], picture, detections: mode === "things" ? detections : [] });
  showHealth($("room-health"), camera);
  setText($("room-trouble"), troubleOf(camera));
  setText($("room-only"), camera.only ? limitOf(camera.only) : "");
  $("room-teach").ariaDisabled = !isFull;
  const finds = detections.toSorted((a, b) => a.name.localeCompare(b.name));
  const fill = ({ firstChild: button }, find) => (button.onclick = () => correctBox(find));
  showKeyed($("room-finds"), finds, ({ name, track }, place) => `${track ?? `#${place}`} ${name}`, ({ name }) => row(name, ""), fill);
  showNearMisses($("room-near-misses"), near_misses, correctBox);
}

/** Or a thing that is taught here would go unfound for no reason that shows. */
function limitOf(only) {
  const listed = only.map((name) => quoted(name) + (called(name) ? "" : " (not taught yet)")).join(", ");
  return `This camera looks only for ${listed}. To change that, edit “only” in the service's file.`;
}

function useMode(chosen) {
  mode = chosen;
  viewer.pans = mode === "things";
  areas.draws(mode === "things" ? null : mode);
  for (const button of $("room-modes").children) button.ariaPressed = button.value === mode;
  $("room-things").hidden = mode !== "things";
  show();
}

/** The very frame that is in sight is the one that is learned from. */
function askAbout(place, view = viewer.view) {
  if (isFull) correct({ ...camera, view }, place, false);
}

function correctBox(detection) {
  const [width, height] = camera.size;
  const [x0, y0, x1, y1] = detection.box;
  const share = Math.max(CLOSE_SIDE / width, (CONTEXT * (x1 - x0)) / width, (CONTEXT * (y1 - y0)) / height);
  const [x, y] = [x0 + x1, y0 + y1];
  askAbout({ detection }, [x - share * width, y - share * height, x + share * width, y + share * height].map((edge) => edge / 2));
}

for (const button of $("room-modes").children) button.onclick = () => useMode(button.value);
$("room-teach").onclick = () => askAbout({});
$("room-hint").textContent = hasMouse()
  ? "Zoom in with the wheel, and click a thing to teach it. Wrong? Click its box."
  : "Pinch to zoom in, and tap a thing to teach it. Wrong? Tap its name.";
