// A camera's zones and ignored areas: drawing, naming, moving and deleting them. Each change is saved at once.

import { call } from "./api.js";
import { toast } from "./dialogs.js";
import { $, hasMouse, icon, make, quoted, setText, showKeyed, typedIn } from "./dom.js";
import { ARROWS } from "./viewer.js";

const KEY_STEP = 0.01; // Of the picture.
const SMALLEST = 8; // Pixels of the picture.
const SAVE_MILLISECONDS = 400; // A run of arrow keys is one change.
const CORNERS = [[0, 1], [2, 1], [0, 3], [2, 3]]; // The edges of a box that each handle moves.
const ALL_EDGES = [0, 1, 2, 3];
const HINTS = {
  zones: "Drag a box round a place, such as a table, and name it. Then it can say “kitchen, table”.",
  ignored: "Drag a box round a television, a mirror or a picture. Nothing is found there.",
};
const HOW_TO_MOVE = "Drag it to move it, or its corners to resize it.";
const KEYS = "Arrow keys move it, Shift with them resizes it, and Delete removes it.";

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
const area = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);
const isUnnamed = ({ kind, name }) => kind === "zones" && !name;

/** A box with some of its edges moved, no further than keeps it in the picture and the right way round. */
function moved(box, edges, by, size) {
  const isWhole = edges.length === box.length;
  return box.map((edge, at) => {
    const axis = at % 2;
    const [low, high] = [box[axis], box[axis + 2]];
    if (isWhole) return edge + clamp(by[axis], -low, size[axis] - high);
    if (!edges.includes(at)) return edge;
    return at < 2 ? clamp(edge + by[axis], 0, high - SMALLEST) : clamp(edge + by[axis], low + SMALLEST, size[axis]);
  });
}

export class AreaEditor {
  /** To be laid over the camera's picture. */
  layer = make("div", { className: "areas" });
  #kind = null;
  #ids = 0;
  // Of the open room: its `name` and `size`, its `areas` (each with `id`, `kind`, `box` and perhaps `name`),
  // the `chosen` one, the `revision` that they came from, and the revisions that it has replaced.
  #room;

  start(camera, signal) {
    const own = (this.#room = { name: camera.name, areas: [], turn: Promise.resolve(), unsaved: 0, replaced: new Set(), signal });
    // A name that was being typed when the room closed still counts.
    signal.addEventListener("abort", () => own.areas.filter(isUnnamed).forEach((zone) => this.#name(zone, typedIn(this.#inputOf(zone)))));
    this.hear(camera);
  }

  /** News of the camera. Somebody else may have drawn on it. */
  hear({ size, areas }) {
    const own = this.#room;
    own.size = size;
    if (areas.revision === own.revision) own.replaced.clear();
    // An answer may have set out before the last change was saved.
    else if (!own.unsaved && !own.isDragging && !own.replaced.delete(areas.revision)) this.#take(own, areas);
    this.#show();
  }

  /** What a box drawn on the picture becomes: "zones", "ignored", or nothing. */
  draws(kind) {
    this.#kind = kind;
    setText($("areas-note"), "");
    this.#room.areas = this.#room.areas.filter((one) => !isUnnamed(one));
    this.#choose(null);
  }

  /** A `box` draws an area. A `point` chooses the smallest that lies there, or none. */
  place({ box, point }) {
    const own = this.#room;
    if (point) {
      const holds = ({ kind, box: [x0, y0, x1, y1] }) => kind === this.#kind && x0 <= point[0] && point[0] <= x1 && y0 <= point[1] && point[1] <= y1;
      return this.#choose(own.areas.filter(holds).sort((a, b) => area(a) - area(b))[0], true);
    }
    if (!own.size) return;
    const drawn = { id: ++this.#ids, kind: this.#kind, box };
    own.areas = [...own.areas.filter((one) => !isUnnamed(one)), drawn];
    this.#choose(drawn, !isUnnamed(drawn));
    if (isUnnamed(drawn)) this.#inputOf(drawn).focus();
    else this.#save(own);
  }

  // Areas keep their ids where they can, and so their elements, with the focus and whatever is typed there.
  #take(own, { zones, ignored, revision }) {
    const old = Object.groupBy(own.areas, ({ kind }) => kind);
    const like = (one, fresh) => Object.assign(one ?? { id: ++this.#ids }, fresh);
    own.revision = revision;
    own.areas = [
      ...zones.map((zone) => like(old.zones?.find(({ name }) => name === zone.name), { kind: "zones", ...zone })),
      ...ignored.map((box, place) => like(old.ignored?.[place], { kind: "ignored", box })),
      ...own.areas.filter(isUnnamed),
    ];
  }

  /** Resolves to whether they were saved. If not, the server's are shown again, and a note says why. */
  #save(own) {
    own.unsaved++;
    setText($("areas-note"), "");
    this.#show();
    return (own.turn = own.turn.then(async () => {
      const { zones = [], ignored = [] } = Object.groupBy(own.areas.filter((one) => !isUnnamed(one)), ({ kind }) => kind);
      const json = { zones: zones.map(({ name, box }) => ({ name, box })), ignored: ignored.map(({ box }) => box) };
      try {
        const { revision } = await call("PUT", "camera/areas", { query: { name: own.name, revision: own.revision }, json });
        own.replaced.add(own.revision).delete(revision);
        own.revision = revision;
        return true;
      } catch (error) {
        own.revision = null;
        own.replaced.clear();
        if (own.signal.aborted) toast(error.message);
        else setText($("areas-note"), error.message);
        return false;
      } finally {
        own.unsaved--;
      }
    }));
  }

  #name(zone, name) {
    const own = this.#room;
    if (!name || name === zone.name) return;
    if (own.areas.some((other) => other.name === name)) return setText($("areas-note"), `This camera has a zone called ${quoted(name)} already.`);
    zone.name = name;
    this.#save(own);
  }

  async #remove(one) {
    const own = this.#room;
    own.areas = own.areas.filter((other) => other !== one);
    if (isUnnamed(one)) return this.#show();
    const run = async () => {
      own.areas.push(one);
      if (await this.#save(own)) toast("Undone.");
    };
    if (await this.#save(own)) toast(one.name ? `Deleted the zone ${quoted(one.name)}.` : "That area is no longer ignored.", { label: "Undo", run });
  }

  #choose(one, takesFocus) {
    this.#room.chosen = one;
    this.#show();
    if (one && takesFocus) this.layer.querySelector(".chosen").focus({ preventScroll: true });
  }

  #inputOf = ({ id }) => $("area-rows").querySelector(`[data-key="${id}"] input`);

  #show() {
    const { areas, chosen, size } = this.#room;
    const listed = areas.filter(({ kind }) => kind === this.#kind);
    const key = ({ id }) => id;
    showKeyed(this.layer, size ? areas : [], key, (one) => this.#newShape(one), (shape, one) => this.#fillShape(shape, one));
    showKeyed($("area-rows"), listed, key, (one) => this.#newRow(one), (row, one) => this.#fillRow(row, one));
    this.layer.classList.toggle("faint", !this.#kind);
    $("room-areas").hidden = !this.#kind;
    const advice = isUnnamed(chosen ?? {}) ? "What is this place called?" : `${HOW_TO_MOVE} ${hasMouse() ? KEYS : ""}`;
    setText($("areas-hint"), listed.includes(chosen) ? advice : (HINTS[this.#kind] ?? ""));
  }

  #labelOf(one) {
    const ignored = this.#room.areas.filter(({ kind }) => kind === "ignored");
    return one.kind === "zones" ? (one.name ?? "New zone") : `Ignored area ${ignored.indexOf(one) + 1}`;
  }

  #newShape(one) {
    const handles = CORNERS.map((edges) => Object.assign(make("i"), { edges }));
    const shape = make("div", { className: `area ${one.kind}`, role: "application", ariaDescription: KEYS }, make("span"), ...handles);
    shape.onfocus = () => this.#choose(one);
    shape.onpointerdown = (event) => this.#drag(one, event);
    shape.onclick = (event) => event.target === shape || event.stopPropagation(); // A click inside may mean a smaller one.
    shape.onkeydown = (event) => this.#press(one, event);
    return shape;
  }

  #fillShape(shape, one) {
    const { size, chosen } = this.#room;
    const [left, top, right, bottom] = one.box.map((edge, at) => (100 * edge) / size[at % 2]);
    shape.style.inset = [top, 100 - right, 100 - bottom, left].map((share) => `${share}%`).join(" ");
    shape.classList.toggle("chosen", one === chosen);
    shape.inert = one.kind !== this.#kind;
    shape.tabIndex = 0;
    setText(shape.firstChild, (shape.ariaLabel = this.#labelOf(one)));
  }

  #newRow(one) {
    const remove = make("button", { type: "button", className: "icon danger", onclick: () => this.#remove(one) }, icon("bin"));
    if (one.kind === "ignored") return make("li", { className: "field" }, make("button", { className: "pick", onclick: () => this.#choose(one, true) }), remove);
    const input = make("input", { placeholder: "table", ariaLabel: "The zone's name", maxLength: 200, autocomplete: "off", enterKeyHint: "done" });
    input.setAttribute("autocapitalize", "none");
    input.onfocus = () => this.#choose(one);
    input.onchange = () => this.#name(one, typedIn(input));
    const onsubmit = (event) => {
      event.preventDefault();
      this.#name(one, typedIn(input));
      if (one.name === typedIn(input)) this.#choose(one, true); // Which also puts a phone's keyboard away.
    };
    return make("li", {}, make("form", { className: "field", onsubmit }, input, make("button", { className: "primary" }, "Save"), remove));
  }

  #fillRow(row, one) {
    const input = row.querySelector("input");
    row.classList.toggle("chosen", one === this.#room.chosen);
    row.querySelector(".danger").ariaLabel = `Delete ${this.#labelOf(one)}`;
    if (!input) return setText(row.firstChild, this.#labelOf(one));
    if (one.name && input !== document.activeElement) input.value = one.name;
    row.querySelector(".primary").hidden = Boolean(one.name) && !row.contains(document.activeElement);
  }

  // Only the chosen one takes a press. Over the others a drag draws, so that one zone can lie inside another.
  #drag(one, press) {
    if (!press.isPrimary || press.button) return;
    press.stopPropagation();
    const own = this.#room;
    const { box } = one;
    const { target, pointerId } = press;
    const dragging = new AbortController();
    const listen = (element, type, listener) => element.addEventListener(type, listener, { signal: dragging.signal });
    const end = (isMeant) => {
      dragging.abort();
      own.isDragging = false;
      if (!isMeant) one.box = box;
      if (one.box === box) return this.#show();
      // The click that follows would choose whatever now lies under the finger.
      target.addEventListener("click", (click) => click.stopPropagation(), { once: true, signal: AbortSignal.timeout(SAVE_MILLISECONDS) });
      if (!isUnnamed(one)) this.#save(own);
    };
    own.isDragging = true;
    target.setPointerCapture(pointerId);
    listen(target, "pointermove", ({ clientX, clientY }) => {
      const { width, height } = this.layer.getBoundingClientRect();
      const by = [((clientX - press.clientX) / width) * own.size[0], ((clientY - press.clientY) / height) * own.size[1]];
      if (by.some(Boolean)) one.box = moved(box, target.edges ?? ALL_EDGES, by, own.size);
      this.#show();
    });
    listen(target, "touchmove", (event) => event.preventDefault()); // Or a quick drag is a fling, which spends the next tap.
    listen(target, "pointerup", () => end(true));
    listen(target, "pointercancel", () => end(false));
    listen(window, "pointerdown", () => end(false)); // A second finger makes it a pinch.
  }

  #press(one, { key, shiftKey }) {
    const own = this.#room;
    if (["Delete", "Backspace"].includes(key)) this.#remove(one);
    else if (key === "Enter") this.#inputOf(one)?.focus();
    else if (key in ARROWS) {
      const by = ARROWS[key].map((direction, axis) => direction * KEY_STEP * own.size[axis]);
      one.box = moved(one.box, shiftKey ? CORNERS.at(-1) : ALL_EDGES, by, own.size);
      own.isDragging = true;
      clearTimeout(own.timer);
      own.timer = setTimeout(() => {
        own.isDragging = false;
        if (!isUnnamed(one)) this.#save(own);
      }, SAVE_MILLISECONDS);
      this.#show();
    } else return true;
    return false;
  }
}
