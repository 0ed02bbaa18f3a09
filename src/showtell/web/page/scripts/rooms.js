// Every camera that the server watches, live, with its boxes and its health.

import { $, counted, make, setText, showKeyed } from "./dom.js";
import { whileOn } from "./pages.js";
import { enterRoom } from "./room.js";
import { Viewer } from "./viewer.js";
import { followCameras, showHealth, troubleOf, unknown } from "./watched.js";

const WIDE = [16, 9]; // Until a camera has shown its shape.
const list = $("room-tiles");
const viewers = new WeakMap();
let cameras = [];

function newTile() {
  const picture = make("span", { className: "viewer", ariaHidden: "true" });
  const heading = make("span", { className: "title" }, make("b"), make("span", { className: "health" }));
  const tile = make("li", {}, make("button", { className: "room" }, make("span", { className: "screen" }, picture, make("span", { className: "trouble" })), heading, make("small")));
  viewers.set(tile, new Viewer(picture));
  return tile;
}

function fillTile(tile, camera) {
  const { name, size, picture, detections, state } = camera;
  const isSeeing = ["live", "dark"].includes(state);
  // One that is out of sight keeps its last picture, with the boxes that belong to that.
  if (picture || !isSeeing || !tile.querySelector("img[src]")) viewers.get(tile).show({ size: size ?? WIDE, picture, detections: picture ? detections : [] });
  setText(tile.querySelector("b"), name);
  showHealth(tile.querySelector(".health"), camera);
  setText(tile.querySelector(".trouble"), troubleOf(camera));
  const names = [...new Set(detections.map(({ name }) => name))].sort();
  setText(tile.querySelector("small"), names.join(", ") || (state === "live" ? "Nothing that it knows" : ""));
  tile.firstChild.onclick = () => enterRoom(camera);
}

function show(heard) {
  cameras = heard ?? cameras.map(unknown);
  showKeyed(list, cameras, ({ name }) => name, newTile, fillTile);
  const lost = cameras.filter(({ state }) => ["down", "refused"].includes(state)).length;
  setText($("rooms-count"), `${counted(cameras.length, "camera")}${lost ? `, ${lost} with no picture` : ""}. Choose one to teach, correct or draw zones.`);
}

function wanted() {
  if (document.querySelector("dialog[open]")) return;
  const isInSight = (tile) => tile.getBoundingClientRect().bottom > 0 && tile.getBoundingClientRect().top < innerHeight;
  return { small: [...list.children].filter(isInSight).map(({ dataset }) => dataset.key) };
}

whileOn("rooms", (signal) => followCameras(wanted, show, signal));
