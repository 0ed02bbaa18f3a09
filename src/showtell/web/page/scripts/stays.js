// A stay, which is one thing in one place, in words and pictures.

import { address } from "./api.js";

/** The room, and the zone in it. */
export function placeOf({ place, zone, source, clock }) {
  const name = place ?? (clock === "live" ? source : source.split(/[\\/]/).at(-1));
  return zone ? `${name}, ${zone}` : name;
}

/** One that `isOld` is the server's word of a while ago. */
export const isThere = ({ status, isOld }) => status === "in view" && !isOld;

const PICTURE_MILLISECONDS = 300000; // The picture of a thing that lies still is renewed no oftener.

/** Old pictures are dropped, and then the image is hidden. */
export function showPicture(image, { stay, at, status }, isCloseUp) {
  const source = address(`history/${stay}`, { close_up: isCloseUp, as_of: `${Math.floor(new Date(at) / PICTURE_MILLISECONDS)} ${status}` });
  if (image.dataset.source === source) return;
  image.onload = image.onerror = ({ type }) => (image.hidden = type === "error");
  image.hidden = false;
  image.src = image.dataset.source = source;
}
