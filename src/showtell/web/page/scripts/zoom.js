// Looking closer at a viewer's frame: by pinch, wheel or buttons. Spots are shares of the frame's sides.
// The frame is made larger, not scaled, so that lines, labels and handles keep their size.

import { icon, make } from "./dom.js";

const MOST = 16; // Keys of 32 pixels in full HD then fill a quarter of a phone's width.
const STEP = 2;
const WHEEL_PIXELS = 240; // To one step.
const LINE_PIXELS = 32; // Firefox's wheel counts lines.
const SHORTEST_PAN = 6; // Pixels of the screen.

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export class Zoom {
  scale = 1;
  /** Whether one finger, or the main button, moves the picture. Two fingers and the other buttons always do. */
  pans = false;
  /** Whether the press that is ending moved the picture, and so was no click. */
  hasMoved = false;
  #root;
  #frame;
  #centre = [0.5, 0.5];
  #pointers = new Map();
  #out = this.#button("minus", "Zoom out", 1 / STEP);

  constructor(root, frame) {
    [this.#root, this.#frame] = [root, frame];
    root.classList.add("zoomable");
    root.append(make("div", { className: "zooms" }, this.#out, this.#button("plus", "Zoom in", STEP)));
    root.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    root.addEventListener("pointerdown", (event) => this.#press(event), true);
    root.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) root.addEventListener(type, ({ pointerId }) => this.#pointers.delete(pointerId));
    root.oncontextmenu = () => this.scale === 1;
    new ResizeObserver(() => this.#set(this.scale, this.#centre)).observe(root);
    this.reset();
  }

  /** The two opposite corners of what is in sight. */
  get corners() {
    return [-1, 1].map((side) => this.#reach().map((half, axis) => clamp(this.#centre[axis] + side * half, 0, 1)));
  }

  reset() {
    this.#set(1, [0.5, 0.5]);
  }

  /** Fills the viewer with what lies between two corners. */
  fit(a, b) {
    this.#set(1 / Math.max(Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])), a.map((share, axis) => (share + b[axis]) / 2));
  }

  /** A step in or out, which leaves the spot where it is on the screen. */
  step(direction, spot) {
    this.#by(STEP ** direction, spot);
  }

  /** Moves the picture no further than brings the spot into sight. */
  reveal(spot) {
    this.#set(this.scale, this.#reach().map((half, axis) => clamp(this.#centre[axis], spot[axis] - half * 0.9, spot[axis] + half * 0.9)));
  }

  #by(factor, spot = this.#centre) {
    const scale = clamp(this.scale * factor, 1, MOST);
    this.#set(scale, spot.map((share, axis) => share + ((this.#centre[axis] - share) * this.scale) / scale));
  }

  /** From the middle of the viewer to its edges. */
  #reach() {
    const sides = ["clientWidth", "clientHeight"];
    return sides.map((side) => Math.min(0.5, this.#root[side] / this.#frame[side] / 2 || 0.5 / this.scale));
  }

  #set(scale, centre) {
    this.scale = clamp(scale, 1, MOST);
    this.#root.style.setProperty("--zoom", this.scale);
    this.#centre = this.scale === 1 ? [0.5, 0.5] : this.#reach().map((half, axis) => clamp(centre[axis], half, 1 - half));
    this.#frame.style.translate = this.#centre.map((share) => `${100 * (0.5 - share)}%`).join(" ");
    this.#out.hidden = this.scale === 1;
  }

  #spotAt([x, y]) {
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    return [(x - left) / width, (y - top) / height];
  }

  // The keyboard has keys of its own for these, so they are no stop on its way.
  #button(name, label, factor) {
    const properties = { type: "button", tabIndex: -1, ariaLabel: label, title: label, className: "repeats" };
    return make("button", { ...properties, onclick: () => this.#by(factor), onmousedown: () => false }, icon(name));
  }

  #turn(event) {
    if (this.scale === 1 && event.deltaY >= 0 && !event.ctrlKey) return; // The page scrolls.
    event.preventDefault();
    // A touchpad's pinch comes as a wheel with Ctrl, in far smaller steps.
    const pixels = event.deltaY * (event.deltaMode ? LINE_PIXELS : 1) * (event.ctrlKey ? 3 : 1);
    this.#by(STEP ** (-pixels / WHEEL_PIXELS), this.#spotAt([event.clientX, event.clientY]));
  }

  #press({ pointerId, isPrimary, button, clientX, clientY }) {
    if (isPrimary) this.#pointers.clear();
    this.hasMoved = !isPrimary;
    this.#pointers.set(pointerId, { at: [clientX, clientY], pans: this.pans || button > 0 });
  }

  #drag({ pointerId, buttons, clientX, clientY }) {
    if (!buttons) this.#pointers.delete(pointerId);
    const own = this.#pointers.get(pointerId);
    if (!own) return;
    const [before, after] = [own.at, [clientX, clientY]];
    const other = [...this.#pointers.values()].find((pointer) => pointer !== own)?.at;
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    if (!other && !this.hasMoved && !(own.pans && this.scale > 1 && apart(before, after) > SHORTEST_PAN)) {
      if (!own.pans) own.at = after;
      return;
    }
    [own.at, this.hasMoved] = [after, true];
    this.#root.setPointerCapture(pointerId);
    // What lay between the fingers stays between them.
    const middle = (at) => at.map((value, axis) => (value + (other ?? at)[axis]) / 2);
    const held = this.#spotAt(middle(before));
    if (other) this.#by(apart(after, other) / apart(before, other) || 1, held);
    const now = this.#spotAt(middle(after));
    this.#set(this.scale, this.#centre.map((share, axis) => share + held[axis] - now[axis]));
  }
}
