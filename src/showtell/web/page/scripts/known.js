// The objects in the memory, as last heard from the server, and their pictures.
// A name can pass to another object, so whatever outlasts a moment holds the object, never its name.

import { address, call } from "./api.js";
import { $, coloured, make, quoted, typedIn } from "./dom.js";

export let known = [];
const changes = new EventTarget();
let lastHeard;
let lastAsked = 0;
let lastAnswered = 0;

/** Until the signal aborts, the listener hears of each change, with the objects as they were. */
export const onChange = (listener, signal) => changes.addEventListener("change", ({ detail }) => listener(detail), { signal });

export async function refresh() {
  const turn = ++lastAsked;
  const objects = await call("GET", "objects");
  if (turn < lastAnswered) return;
  lastAnswered = turn;
  if (JSON.stringify(objects) === lastHeard) return;
  lastHeard = JSON.stringify(objects);
  const before = known;
  known = objects;
  $("names").replaceChildren(...known.filter(({ named }) => named).map(({ name }) => new Option(name)));
  changes.dispatchEvent(new CustomEvent("change", { detail: before }));
}

/** After a change, whose own outcome matters more. If this fails, the banner will say so. */
export const tryRefresh = () => refresh().catch(() => {});

export const called = (name, objects = known) => objects.find((object) => object.name === name);

/** That very object as it is now, if it is still there. */
export const current = (object) => known.find(({ id }) => id === object?.id);

/** The object with that id, or the one that it has been merged into. */
export const heirOf = (number) => known.find(({ id, merged }) => id === number || merged.includes(number));

/** The query by which the server refuses to act if one of these is no longer as the user saw it. */
export const asSeen = (...objects) => objects.filter(Boolean).map(({ revision }) => ["revision", revision]);

/** What has become of an object since it was seen; empty if nothing. */
export function fate(object) {
  const now = current(object);
  if (!now && heirOf(object.id)) return `${quoted(object.name)} has been merged into ${quoted(heirOf(object.id).name)}.`;
  if (!now) return `${quoted(object.name)} has been forgotten, or merged with another.`;
  if (now.name !== object.name) return `${quoted(object.name)} is now called ${quoted(now.name)}.`;
  return now.revision === object.revision ? "" : `${quoted(object.name)} has gained or lost views.`;
}

/** While a field holds an object's name, it goes on meaning that object. */
export function followName(input, note, signal) {
  onChange((before) => {
    const meant = called(typedIn(input), before);
    if (!meant || current(meant)?.name === meant.name) return;
    input.value = heirOf(meant.id)?.name ?? "";
    note.textContent = fate(meant);
  }, signal);
}

/** Keeps a card for each object. One that stays keeps its focus and whatever is typed in it. */
export function showCards(list, objects, create, fill) {
  const gone = new Map([...list.children].map((card) => [card.value, card]));
  for (const object of objects) {
    const card = gone.get(object.id) ?? list.appendChild(Object.assign(create(), { value: object.id }));
    gone.delete(object.id);
    if (card.dataset.revision !== object.revision || card.dataset.cover !== `${object.cover}`) fill(card, object);
    Object.assign(card.dataset, { revision: object.revision, cover: object.cover });
  }
  for (const card of gone.values()) card.remove();
}

export const sticker = (src) => make("img", { className: "sticker", alt: "", loading: "lazy", src });

export const viewSticker = (name, view) => sticker(address("object/picture", { name, view }));

/** A few views of an object, fanned out. */
export function fan({ name, colour, cover }) {
  return coloured(make("span", { className: "fan tinted" }, ...cover.map((view) => viewSticker(name, view))), colour);
}

/** A list item: an object's picture, its name and a remark, as one button. */
export function row(name, remark, onclick) {
  const object = called(name);
  const tile = make("span", { className: "tile" });
  if (object) coloured(tile, object.colour).append(viewSticker(name, object.cover[0]));
  return make("li", {}, make("button", { onclick }, tile, make("b", {}, name), make("small", {}, remark)));
}
