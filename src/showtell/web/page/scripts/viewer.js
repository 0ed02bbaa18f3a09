// A picture with named boxes or an outline on it, which can be pointed at by mouse or keyboard.

import { coloured, make, makeSvg, setText } from "./dom.js";

const KEY_STEP = 0.025;
const LABEL_GAP = 3;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const percent = (share) => `${100 * share}%`;
const within = (share) => Math.min(0.999, Math.max(0, share));

/** A closed path through the middle of each side, which hides a mask's stair steps. */
function rounded(corners) {
  const middle = (at) => [at, at + 1].map((axis) => (corners[axis] + corners[(axis + 2) % corners.length]) / 2);
  let path = `M${middle(corners.length - 2)}`;
  for (let at = 0; at < corners.length; at += 2) path += `Q${corners.slice(at, at + 2)} ${middle(at)}`;
  return `${path}Z`;
}

// Where boxes overlap, a click means the smallest there, not the topmost. A label or a key means its own.
const isAimed = (click) => click.detail > 0 && !click.target.closest(".box span");

const area = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** A label goes above its box if it can, else below, and else as near there as is free and inside the frame. */
function placeFor({ width, height }, box, frame, taken) {
  const [tall, wide] = [height + LABEL_GAP, width + LABEL_GAP];
  const spot = (row, column) => ({
    x: Math.max(0, Math.min(box.x + column * wide, frame.width - width)),
    y: Math.max(0, Math.min(box.y + row * tall, frame.height - height)),
    width,
    height,
  });
  const below = (box.height + LABEL_GAP) / tall;
  const rows = [-1, below];
  for (let row = 0; row * tall < frame.height; row++) rows.push(-2 - row, row);
  for (const column of [0, 1, -1]) {
    for (const row of rows) {
      const place = spot(row, column);
      if (!taken.some((other) => overlap(place, other))) return place;
    }
  }
  return spot(-1, 0);
}

export class Viewer {
  #root;
  #frame = make("div", { className: "frame" });
  #image = make("img", { alt: "", draggable: false });
  #shade = makeSvg("path", { class: "shade" });
  #edge = makeSvg("path", { class: "edge" });
  #drawing = makeSvg("svg", { preserveAspectRatio: "none" }, this.#shade, this.#edge);
  #cursor = make("i", { className: "cursor" });
  #boxes = new Map();
  #detections = [];
  #spot = [0.5, 0.5];
  #size = [4, 3];
  #mirrored = false;
  #onBox;

  /** `onBox(detection)` and `onPoint([x, y])` hear of clicks, in pixels of the picture. */
  constructor(root, { video, onBox, onPoint } = {}) {
    this.#root = root;
    this.#onBox = onBox;
    this.#frame.append(...(video ? [video] : []), this.#image, this.#drawing, this.#cursor);
    root.append(this.#frame);
    this.#moveCursor(this.#spot);
    new ResizeObserver(() => this.#placeLabels()).observe(this.#frame);
    if (onPoint) this.#listenForPoints(onPoint);
  }

  /** Shows a still: `size`, and any of `picture`, `detections`, `outline` and `point`. */
  show({ size, picture, detections = [], outline = [], point }, mirrored = false) {
    this.#size = size;
    this.#mirrored = mirrored;
    this.#root.style.setProperty("--ratio", size[0] / size[1]);
    this.#frame.classList.toggle("mirrored", mirrored);
    this.#frame.classList.toggle("marked", Boolean(point));
    this.#image.hidden = !picture;
    if (picture) this.#image.src = picture;
    if (point) this.#moveCursor(this.#flipped([point[0] / size[0], point[1] / size[1]]));
    this.#drawOutline(outline);
    this.#detections = detections.toSorted((a, b) => area(a) - area(b));
    this.#drawBoxes(detections);
    this.#placeLabels();
  }

  #flipped([x, y]) {
    return [this.#mirrored ? 1 - x : x, y];
  }

  #drawOutline(polygons) {
    const [width, height] = this.#size;
    const path = polygons.map(rounded).join("");
    this.#drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#edge.setAttribute("d", path);
    this.#shade.setAttribute("d", path && `M0 0H${width}V${height}H0Z${path}`);
  }

  // A box keeps its element from frame to frame, so that it can be clicked and keep the focus.
  #drawBoxes(detections) {
    const [width, height] = this.#size;
    const gone = new Map(this.#boxes);
    detections.forEach((detection, place) => {
      const key = detection.track ?? `#${place}`;
      const element = this.#boxes.get(key) ?? this.#addBox(key);
      gone.delete(key);
      const [x0, y0, x1, y1] = detection.box;
      const left = this.#mirrored ? 1 - x1 / width : x0 / width;
      Object.assign(coloured(element, detection.colour).style, {
        left: percent(left),
        top: percent(y0 / height),
        width: percent((x1 - x0) / width),
        height: percent((y1 - y0) / height),
      });
      setText(element.firstChild, detection.name);
      if (this.#onBox) element.onclick = (event) => isAimed(event) || this.#onBox(detection);
    });
    for (const [key, element] of gone) {
      element.remove();
      this.#boxes.delete(key);
    }
  }

  #placeLabels() {
    const labels = [...this.#boxes.values()].map((box) => box.firstChild);
    const frame = { width: this.#frame.clientWidth, height: this.#frame.clientHeight };
    const taken = [];
    const offsets = labels.map(({ parentNode: box, offsetWidth: width, offsetHeight: height }) => {
      const place = placeFor({ width, height }, { x: box.offsetLeft, y: box.offsetTop, height: box.offsetHeight }, frame, taken);
      taken.push(place);
      return `${place.x - box.offsetLeft - box.clientLeft}px ${place.y - box.offsetTop - box.clientTop}px`;
    });
    labels.forEach((label, place) => (label.style.translate = offsets[place]));
  }

  #addBox(key) {
    const element = this.#onBox ? make("button", { title: "Correct this" }) : make("div");
    element.className = "box";
    element.append(make("span"));
    this.#frame.append(element);
    this.#boxes.set(key, element);
    return element;
  }

  #moveCursor(spot) {
    this.#spot = spot.map(within);
    [this.#cursor.style.left, this.#cursor.style.top] = this.#spot.map(percent);
  }

  #listenForPoints(onPoint) {
    const frame = this.#frame;
    const choose = () => {
      const [x, y] = this.#flipped(this.#spot).map((share, axis) => within(share) * this.#size[axis]);
      const boxed = this.#detections.find(({ box: [x0, y0, x1, y1] }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
      return boxed ? this.#onBox(boxed) : onPoint([x, y]);
    };
    frame.classList.add("pointable");
    frame.tabIndex = 0;
    frame.role = "application";
    frame.ariaLabel = "Picture. To point at a thing, move with the arrow keys and press Enter.";
    frame.onclick = (event) => {
      if (!isAimed(event)) return;
      const { left, top, width, height } = frame.getBoundingClientRect();
      this.#moveCursor([(event.clientX - left) / width, (event.clientY - top) / height]);
      choose();
    };
    frame.onkeydown = ({ key, target }) => {
      if (target !== frame || !(key in ARROWS || key === "Enter")) return true;
      if (key === "Enter") choose();
      else this.#moveCursor(this.#spot.map((share, axis) => share + KEY_STEP * ARROWS[key][axis]));
      return false;
    };
  }
}
