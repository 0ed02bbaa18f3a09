// A picture on which clicks and a box shape one thing's outline, a step at a time.

import { icon, make, setText } from "./dom.js";
import { KEYS, Viewer, ZOOM_KEYS } from "./viewer.js";

/** The step before any click. Every other has a `frame`, the `marks` so far, and the server's `answer`. */
export const UNMARKED = { marks: [] };

/** A step, as the API's `box`, `point` and `not_point`. */
export function placeOf({ marks }) {
  const points = (away) => marks.filter(({ point, takesAway }) => point && takesAway === away).map(({ point }) => point);
  return { box: marks.find(({ box }) => box)?.box, point: points(false), not_point: points(true) };
}

/** The part of the picture in which a step's thing is sought: all that was in sight at its clicks. Nothing means all. */
export function viewOf({ marks }) {
  if (!marks.every(({ view }) => view)) return;
  const boxes = marks.flatMap(({ view, box, point }) => [view, box ?? [...point, ...point]]);
  return [Math.min, Math.min, Math.max, Math.max].map((end, side) => end(...boxes.map((box) => box[side])));
}

export class OutlineEditor {
  #viewer;
  #add = this.#button(() => this.#useTool(false), icon("plus"), make("span"));
  #takeAway = this.#button(() => this.#useTool(true), icon("minus"), "Take away");
  #undo = this.#button(() => this.#inTurn(() => this.#canUndo && this.#session.steps.pop()), "Undo");
  #clear = this.#button(() => this.#inTurn(() => this.step === UNMARKED || this.#session.steps.push(UNMARKED)), "Start over");
  #caption = make("p", { className: "caption", role: "status" });
  #root;
  #session;

  constructor(root) {
    const picture = make("div", { className: "viewer" });
    const tools = make("div", { className: "either", role: "group", ariaLabel: "What a click does" }, this.#add, this.#takeAway);
    const keys = make("p", { className: "caption keys" }, `${KEYS} + adds, − takes away, Backspace undoes. ${ZOOM_KEYS}`);
    this.#root = root;
    this.#viewer = new Viewer(picture, { zooms: true, onPlace: (place) => this.mark(place) });
    this.#undo.ariaLabel = "Undo the last click";
    root.append(picture, make("div", { className: "tools" }, tools, this.#undo, this.#clear), make("div", { className: "captions" }, this.#caption, keys));
    root.onkeydown = ({ key, ctrlKey, metaKey }) => {
      const buttons = ctrlKey || metaKey ? { z: this.#undo } : { "+": this.#add, "=": this.#add, "-": this.#takeAway, Backspace: this.#undo };
      buttons[key]?.click();
      return !buttons[key];
    };
  }

  /**
   * Begins afresh, until the signal aborts. `ask(step)` resolves to that step's outline, and
   * `onChange()` hears of each change of `step` or `isBusy`.
   */
  start(signal, ask, onChange) {
    this.#session = { signal, ask, onChange, steps: [UNMARKED], waiting: [], turn: Promise.resolve(), takesAway: false, trouble: "" };
  }

  /** A still, perhaps with the `outline` and `box` that it has before any click, and the `view` to open on. */
  show(still, mirrored, frame = 0) {
    const isFirst = !this.#session.still;
    Object.assign(this.#session, { still, mirrored, frame });
    this.#draw();
    if (isFirst) this.#viewer.view = still.view;
  }

  get step() {
    return this.#session.steps.at(-1);
  }

  /** Whether a click is still unanswered, so that the outline in sight may not be the one meant. */
  get isBusy() {
    return this.#session.waiting.length > 0;
  }

  /** Waits for the clicks so far. Resolves to whether the last of those, if any, was accepted. */
  async settled() {
    const own = this.#session;
    const wasBusy = this.isBusy;
    while (own.waiting.length && !own.signal.aborted) await own.turn;
    return !own.signal.aborted && !(wasBusy && own.trouble);
  }

  /** Takes a `point` or a `box`. One that `isGiven` was not the user's, so it cannot be undone. */
  mark({ point, box, isGiven }) {
    if (!point && !box) return;
    const own = this.#session;
    const { still, frame, takesAway } = own;
    const mark = { point, box, takesAway, isGiven, view: this.#viewer.view };
    return this.#inTurn(async () => {
      const step = { frame, marks: [...this.#marksBefore(mark, still, frame), mark] };
      step.answer = await own.ask(step);
      own.steps.push(step);
      // A box is outlined in a crop. This has the whole picture encoded before a click needs it.
      if (box) own.encoding = own.ask({ frame, marks: [mark, { point: middleOf(box), takesAway: false, view: mark.view }] }).catch(() => {});
    }, mark);
  }

  /** Goes back to an earlier step, and says why. */
  revert(step, trouble) {
    const { steps } = this.#session;
    if (steps.includes(step)) steps.length = steps.lastIndexOf(step) + 1;
    else steps.push(step);
    this.#session.trouble = trouble;
    this.#draw();
  }

  /** What a new mark builds on. Throws if it could change nothing. */
  #marksBefore({ point, takesAway }, still, frame) {
    const marks = this.step.frame === frame ? this.step.marks : [];
    if (!point && takesAway) throw new Error("To take a part away, click on it. A box goes round the whole thing.");
    if (!point || !(marks.length || takesAway)) return [];
    if (frame === this.#session.frame && this.#viewer.holds(point) !== takesAway) {
      throw new Error(takesAway ? "That is outside the outline already." : "That is in the outline already. To remove it, choose “Take away” first.");
    }
    return marks.length ? marks : [{ box: still.box, isGiven: true }];
  }

  // One at a time, so that each click builds on the last that was accepted and no answer overtakes another.
  #inTurn(work, mark = {}) {
    const own = this.#session;
    const tell = () => {
      if (own.signal.aborted) return;
      this.#draw();
      own.onChange();
    };
    own.waiting.push(mark);
    own.trouble = "";
    tell();
    return (own.turn = own.turn.then(async () => {
      try {
        if (mark.point) await own.encoding;
        if (own.signal.aborted) return;
        await work();
        own.trouble = "";
      } catch (error) {
        own.trouble = error.message;
      }
      own.waiting.shift();
      tell();
    }));
  }

  get #canUndo() {
    return this.#session.steps.length > 1 && !this.step.marks.at(-1)?.isGiven;
  }

  #useTool(takesAway) {
    Object.assign(this.#session, { takesAway, trouble: "" });
    this.#draw();
  }

  // Unlike a disabled button, one that is only said to be keeps the focus.
  #button(act, ...children) {
    const button = make("button", { type: "button", onclick: () => button.ariaDisabled === "true" || act() }, ...children);
    return button;
  }

  #draw() {
    const own = this.#session;
    const isMarked = this.step.frame === own.frame;
    const { outline = [], holes } = isMarked ? this.step.answer : own.still;
    const marks = [...(isMarked ? this.step.marks : []), ...own.waiting].filter(({ point, box, isGiven }) => (point || box) && !isGiven);
    this.#viewer.show({ ...own.still, outline, holes, marks }, own.mirrored);
    own.takesAway &&= outline.length > 0;
    this.#root.classList.toggle("busy", this.isBusy);
    setText(this.#add.lastChild, isMarked ? "Add" : "Pick");
    this.#add.ariaPressed = !own.takesAway;
    this.#takeAway.ariaPressed = own.takesAway;
    this.#takeAway.ariaDisabled = !outline.length;
    this.#undo.ariaDisabled = !this.#canUndo && !this.isBusy;
    this.#clear.ariaDisabled = this.step === UNMARKED && !this.isBusy;
    this.#caption.classList.toggle("bad", Boolean(own.trouble));
    setText(this.#caption, own.trouble || this.#advice(isMarked, outline.length > 0));
  }

  #advice(isMarked, hasOutline) {
    if (this.isBusy) return "Outlining…";
    if (this.#session.takesAway) return "Click a part that does not belong.";
    if (isMarked) return "Is a part missing? Click it. Too much? Choose “Take away”.";
    return hasOutline ? "Wrong thing? Click the right one, or drag a box round it." : "Click the thing, or drag a box round it.";
  }
}

const middleOf = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
