// Opening a grid's photos and selecting them, by touch, mouse or keyboard.

import { hasMouse } from "./dom.js";

const HOLD_MILLISECONDS = 400;
const UNSTEADY_PIXELS = 10;

const idAt = (element) => Number(element?.closest("[role=option]")?.dataset.key ?? NaN);

export class PhotoSelection {
  ids = new Set();
  /** Whether a tap selects, rather than opens. */
  isOn = false;
  /** Whether photos can be selected at all. */
  isOffered = false;
  /** The id of the one that the keyboard is on. The grid has the focus, since its tiles come and go. */
  cursor;
  #grid;
  #onChange;
  #anchor; // Where a range begins.
  #before = []; // What was selected apart from that range.
  #isPressed = false;

  /** `onOpen(id)` hears of a photo to open, and `onChange()` of all else. */
  constructor(root, grid, { onOpen, onChange }) {
    [this.#grid, this.#onChange] = [grid, onChange];
    this.#listenToPointers(root, onOpen);
    root.onkeydown = (event) => !this.#takeKey(event, onOpen);
    root.onfocus = () => root.matches(":focus-visible") && this.#moveTo(this.#cursorInGrid());
  }

  /** Whether a tile that moved now might be taken for another. */
  get isAiming() {
    return this.isOn || this.#isPressed;
  }

  begin(ids = []) {
    [this.ids, this.isOn, this.#anchor] = [new Set(ids), true, undefined];
    this.#onChange();
  }

  end() {
    [this.ids, this.isOn, this.#anchor] = [new Set(), false, undefined];
    this.#onChange();
  }

  #toggle(id) {
    if (!this.ids.delete(id)) this.ids.add(id);
    [this.isOn, this.cursor, this.#anchor, this.#before] = [this.ids.size > 0, id, id, [...this.ids]];
    this.#onChange();
  }

  #extendTo(id) {
    if (this.#grid.placeOf(this.#anchor) === undefined) [this.#anchor, this.#before] = [id, [...this.ids]];
    const [from, to] = [this.#anchor, id].map((end) => this.#grid.placeOf(end)).sort((a, b) => a - b);
    this.ids = new Set([...this.#before, ...this.#grid.photos.slice(from, to + 1).map(({ id }) => id)]);
    [this.isOn, this.cursor] = [true, id];
    this.#onChange();
  }

  #listenToPointers(root, onOpen) {
    let timer, start;
    let isHeld = false;
    root.onpointerdown = ({ target, pointerType, isPrimary, clientX, clientY }) => {
      const id = idAt(target);
      clearTimeout(timer);
      [start, isHeld, this.#isPressed] = [[clientX, clientY], false, true];
      if (pointerType === "mouse" || !isPrimary || !this.isOffered || isNaN(id)) return;
      timer = setTimeout(() => {
        [isHeld, this.#anchor] = [true, undefined];
        this.#extendTo(id);
      }, HOLD_MILLISECONDS);
    };
    // A finger that has held a photo selects all that it then passes over.
    root.onpointermove = ({ clientX, clientY, buttons }) => {
      if (!buttons || !start) return;
      if (Math.hypot(clientX - start[0], clientY - start[1]) > UNSTEADY_PIXELS) clearTimeout(timer);
      const id = isHeld ? idAt(document.elementFromPoint(clientX, clientY)) : NaN;
      if (!isNaN(id) && id !== this.cursor) this.#extendTo(id);
    };
    root.addEventListener("touchmove", (event) => isHeld && event.preventDefault(), { passive: false });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => {
        clearTimeout(timer);
        this.#isPressed = false;
      });
    }
    root.oncontextmenu = ({ pointerType }) => pointerType === "mouse" || hasMouse();
    root.onclick = ({ target, shiftKey, ctrlKey, metaKey }) => {
      const id = idAt(target);
      if (isHeld || isNaN(id)) return;
      if (this.isOffered && shiftKey) this.#extendTo(id);
      else if (this.isOffered && (this.isOn || ctrlKey || metaKey || target.closest(".tick"))) this.#toggle(id);
      else onOpen((this.cursor = id));
    };
  }

  #cursorInGrid() {
    return this.#grid.photos[this.#grid.placeOf(this.cursor)] ?? this.#grid.firstInSight;
  }

  #moveTo(photo) {
    this.cursor = photo?.id;
    this.#grid.reveal(this.cursor);
    this.#onChange();
  }

  /** Whether the key meant something. */
  #takeKey({ key, shiftKey, altKey }, onOpen) {
    const grid = this.#grid;
    const here = this.#cursorInGrid();
    if (!here || altKey) return false;
    const { id } = here;
    const moves = {
      ArrowLeft: () => grid.photos[grid.placeOf(id) - 1],
      ArrowRight: () => grid.photos[grid.placeOf(id) + 1],
      ArrowUp: () => grid.below(id, -1),
      ArrowDown: () => grid.below(id, 1),
      PageUp: () => grid.below(id, -grid.rowsInSight),
      PageDown: () => grid.below(id, grid.rowsInSight),
      Home: () => grid.photos[0],
      End: () => grid.photos.at(-1),
    };
    if (key in moves) {
      const next = moves[key]() ?? here;
      if (shiftKey && this.isOffered) [id, next.id].forEach((end) => this.#extendTo(end));
      else this.#anchor = undefined;
      this.#moveTo(next);
    } else if (key === " " && this.isOffered) this.#toggle(id);
    else if (key === "Enter") onOpen((this.cursor = id));
    else return false;
    return true;
  }
}
