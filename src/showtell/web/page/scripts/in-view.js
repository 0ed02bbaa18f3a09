// The list beside the live picture. Unlike the boxes, its buttons keep still.

import { $, setText } from "./dom.js";
import { known, onChange, row } from "./known.js";

let listed;
let current;
let onChoose;

/** `detections` is undefined while nothing is being looked for. `unplaced` names have no box just now. */
export function showInView(detections, choose = onChoose, unplaced = []) {
  [current, onChoose] = [detections, choose];
  const names = (detections ?? []).map(({ name }) => name).concat(unplaced).sort();
  if (JSON.stringify(names) !== listed) {
    listed = JSON.stringify(names);
    const rows = [...new Set(names)].map((name) => {
      const count = names.filter((other) => other === name).length;
      return row(name, count > 1 ? `× ${count}` : "", () => chooseNamed(name));
    });
    $("in-view").replaceChildren(...rows);
  }
  setText($("in-view-note"), advice(detections && names));
}

function chooseNamed(name) {
  const detection = current.find((one) => one.name === name);
  if (detection) onChoose(detection);
}

function advice(names) {
  if (!known.length) return "Things that you teach will be named here, and boxed in the picture.";
  if (!names) return "The things that it sees will be listed here.";
  return names.length ? "Wrong? Click a box to correct it." : "Nothing that it knows. If it misses a thing, click on that thing.";
}

onChange(() => {
  listed = null;
  showInView(current);
});
