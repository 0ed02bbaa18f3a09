// A picture with named boxes or an outline on it, which can be pointed at by mouse, touch or keyboard.

import { coloured, make, makeSvg, setText } from "./dom.js";
import { Zoom } from "./zoom.js";

const KEY_STEP = 0.025;
const LABEL_GAP = 3;
// In pixels of the screen. A shorter or thinner drag is a click by an unsteady hand.
const SHORTEST_DRAG = 12;
const THINNEST_BOX = 4;
const SMALL_OUTLINE = 60; // A mark of full size would hide the thing.
export const KEYS = "Arrow keys move, Shift with them draws a box, and Enter chooses.";
export const ZOOM_KEYS = "Page Up and Page Down zoom.";
const ZOOMS = { PageUp: 1, PageDown: -1 };
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const polygonOf = ([left, top, right, bottom]) => [left, top, right, top, right, bottom, left, bottom];
const percent = (share) => `${100 * share}%`;
const within = (share) => Math.min(0.999, Math.max(0, share));

/** A closed path through the middle of each side, which hides a mask's stair steps. */
function rounded(corners) {
  if (corners.length <= 8) return `M${corners}Z`; // A plain box, which has none.
  const middle = (at) => [at, at + 1].map((axis) => (corners[axis] + corners[(axis + 2) % corners.length]) / 2);
  let path = `M${middle(corners.length - 2)}`;
  for (let at = 0; at < corners.length; at += 2) path += `Q${corners.slice(at, at + 2)} ${middle(at)}`;
  return `${path}Z`;
}

/** Left, top, right and bottom, from any two opposite corners. */
const spanned = (a, b) => [Math.min, Math.max].flatMap((end) => [end(a[0], b[0]), end(a[1], b[1])]);

function stretched(element, corner, opposite) {
  const [left, top, right, bottom] = spanned(corner, opposite);
  element.style.inset = [top, 1 - right, 1 - bottom, left].map(percent).join(" ");
  return element;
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
  #band = make("i", { className: "band", hidden: true });
  #marks = make("div", { className: "marks", ariaHidden: "true" });
  #anchor = null; // The first corner of a box that is being drawn.
  #boxes = new Map();
  #detections = [];
  #spot = [0.5, 0.5];
  #size = [4, 3];
  #mirrored = false;
  #onBox;
  #zoom = null;

  /**
   * `onBox(detection)` and `onPlace({ point } or { box })` hear of clicks and drags, in pixels of the picture.
   * A `layer` lies over the picture, and if that `zooms`, grows with it.
   */
  constructor(root, { video, layer, zooms, onBox, onPlace } = {}) {
    this.#root = root;
    this.#onBox = onBox;
    this.#frame.append(...(video ? [video] : []), this.#image, this.#drawing, ...(layer ? [layer] : []), this.#marks, this.#band, this.#cursor);
    root.append(this.#frame);
    if (zooms) this.#zoom = new Zoom(root, this.#frame);
    this.#moveCursor(this.#spot);
    new ResizeObserver(() => this.#fitToScreen()).observe(this.#frame);
    if (onPlace) this.#listenForPlaces(onPlace);
  }

  /** Shows a still: `size`, and any of `picture`, `detections`, `outline`, `holes` and `marks`. */
  show({ size, picture, detections = [], outline = [], holes = [], marks = [] }, mirrored = false) {
    this.#size = size;
    this.#mirrored = mirrored;
    this.#root.style.setProperty("--ratio", size[0] / size[1]);
    this.#frame.classList.toggle("mirrored", mirrored);
    this.#image.hidden = !picture;
    if (picture && picture !== this.#image.src) this.#image.src = picture;
    this.#marks.replaceChildren(...marks.map((mark) => this.#drawn(mark)));
    this.#drawOutline([...outline, ...holes]);
    this.#detections = detections.toSorted((a, b) => area(a) - area(b));
    this.#drawBoxes(detections);
    this.#fitToScreen();
  }

  /** The part of the picture that is in sight, as a box; undefined if that is all of it. */
  get view() {
    return this.#zoom?.scale > 1 ? spanned(...this.#zoom.corners.map((corner) => this.#inPicture(corner))) : undefined;
  }

  set view(box) {
    if (box) this.#zoom.fit(this.#spotOf(box.slice(0, 2)), this.#spotOf(box.slice(2)));
    else this.#zoom.reset();
    const [corner, opposite] = this.#zoom.corners;
    this.#moveCursor(corner.map((share, axis) => (share + opposite[axis]) / 2));
  }

  /** Whether a drag moves the picture, rather than drawing a box. */
  set pans(pans) {
    this.#zoom.pans = pans;
  }

  #flipped([x, y]) {
    return [this.#mirrored ? 1 - x : x, y];
  }

  #spotOf(point) {
    return this.#flipped(point.map((value, axis) => value / this.#size[axis]));
  }

  #inPicture(spot) {
    return this.#flipped(spot).map((share, axis) => within(share) * this.#size[axis]);
  }

  /** Whether a point of the picture lies in the outline that is shown. */
  holds([x, y]) {
    return this.#edge.isPointInFill(new DOMPoint(x, y));
  }

  #drawn({ point, box, takesAway }) {
    if (box) return stretched(make("i", { className: "band" }), this.#spotOf(box.slice(0, 2)), this.#spotOf(box.slice(2)));
    const dot = make("i", { className: takesAway ? "dot away" : "dot" });
    [dot.style.left, dot.style.top] = this.#spotOf(point).map(percent);
    return dot;
  }

  #drawOutline(polygons) {
    const [width, height] = this.#size;
    const path = polygons.map(rounded).join("");
    this.#drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#edge.setAttribute("d", path);
    this.#shade.setAttribute("d", path && `M0 0H${width}V${height}H0Z${path}`);
  }

  #fitToScreen() {
    this.#placeLabels();
    const width = this.#marks.children.length && this.#edge.getBoundingClientRect().width;
    this.#marks.classList.toggle("tiny", width > 0 && width < SMALL_OUTLINE);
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

  #moveCursor(spot, anchor = null) {
    [this.#spot, this.#anchor] = [spot.map(within), anchor];
    [this.#cursor.style.left, this.#cursor.style.top] = this.#spot.map(percent);
    this.#band.hidden = !anchor;
    if (anchor) stretched(this.#band, anchor, this.#spot);
  }

  /** How many pixels of the screen lie between two spots, across and down. */
  #apart(a, b) {
    return [this.#frame.clientWidth, this.#frame.clientHeight].map((side, axis) => side * Math.abs(a[axis] - b[axis]));
  }

  #choose(onPlace) {
    const [start, end] = [this.#anchor ?? this.#spot, this.#spot];
    this.#moveCursor(end);
    if (Math.min(...this.#apart(start, end)) >= THINNEST_BOX) return onPlace({ box: spanned(this.#inPicture(start), this.#inPicture(end)) });
    const [x, y] = this.#inPicture(start);
    const boxed = this.#onBox && this.#detections.find(({ box: [x0, y0, x1, y1] }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
    return boxed ? this.#onBox(boxed) : onPlace({ point: [x, y] });
  }

  #listenForPlaces(onPlace) {
    const frame = this.#frame;
    const spotOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = frame.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    let pressed = null;
    let hasDragged = false;
    frame.classList.add("pointable");
    frame.tabIndex = 0;
    frame.role = "application";
    frame.ariaLabel = `Picture. ${KEYS} ${this.#zoom ? ZOOM_KEYS : ""}`.trim();
    frame.onpointerdown = (event) => {
      [pressed, hasDragged] = [event.isPrimary && event.button === 0 ? spotOf(event) : null, false];
    };
    frame.onpointermove = (event) => {
      if (!event.buttons) pressed = null;
      if (!pressed || !(hasDragged ||= Math.max(...this.#apart(pressed, spotOf(event))) > SHORTEST_DRAG)) return;
      if (this.#zoom?.pans) return letGo();
      frame.setPointerCapture(event.pointerId);
      this.#moveCursor(spotOf(event), pressed);
    };
    frame.onpointerup = () => {
      if (pressed && hasDragged) this.#choose(onPlace);
      pressed = null;
    };
    // Chromium takes a quick drag for a fling, even where nothing pans, and spends the next tap on stopping it.
    const holdStill = (event) => this.#zoom && (hasDragged || this.#zoom.hasMoved) && event.preventDefault();
    frame.addEventListener("touchmove", holdStill, { passive: false });
    const letGo = () => {
      pressed = null;
      this.#moveCursor(this.#spot);
    };
    frame.onpointercancel = frame.onblur = letGo;
    // A second finger, wherever it lands, makes a pinch of what began as a box.
    this.#root.addEventListener("pointerdown", ({ isPrimary }) => isPrimary || letGo(), true);
    frame.onclick = (event) => {
      if (hasDragged || this.#zoom?.hasMoved || !isAimed(event)) return;
      this.#moveCursor(spotOf(event));
      this.#choose(onPlace);
    };
    frame.onkeydown = ({ key, shiftKey, target }) => {
      if (target !== frame) return true;
      if (key === "Enter") this.#choose(onPlace);
      else if (key === "Escape" && this.#anchor) letGo();
      else if (key in ZOOMS && this.#zoom) this.#zoom.step(ZOOMS[key], this.#spot);
      else if (key in ARROWS) {
        const moved = this.#spot.map((share, axis) => share + (KEY_STEP / (this.#zoom?.scale ?? 1)) * ARROWS[key][axis]);
        this.#moveCursor(moved, shiftKey ? (this.#anchor ?? this.#spot) : null);
        this.#zoom?.reveal(this.#spot);
      } else return true;
      return false;
    };
  }
}
