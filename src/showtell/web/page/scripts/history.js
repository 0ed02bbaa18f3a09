// Where each thing was last seen.

import { address, call } from "./api.js";
import { ask, toast } from "./dialogs.js";
import { $, make, quoted, setText } from "./dom.js";
import { erase } from "./edits.js";
import { called, onChange } from "./known.js";

const EVENTS_SHOWN = 20;
let lastSeen = new Map(); // By the object's id.
let opened = null;
let listed;

export async function refreshHistory() {
  if (location.hash !== "#objects") return;
  const stays = await call("GET", "where");
  lastSeen = new Map(stays.map((stay) => [called(stay.name)?.id, stay]));
  showOnCards();
  await showInDialog();
}

function showOnCards() {
  $("clear-history").hidden = !lastSeen.size;
  for (const card of $("gallery").children) {
    const stay = lastSeen.get(card.value);
    let line = card.querySelector(".last-seen");
    if (!stay) line?.remove();
    else {
      line ??= card.firstChild.appendChild(make("span", { className: "last-seen" }, make("img", { alt: "", loading: "lazy" }), make("span", {}, make("b"), make("small"))));
      showPicture(line.firstChild, stay);
      setText(line.querySelector("b"), placeOf(stay));
      setText(line.querySelector("small"), stay.status === "in view" ? "There now" : `Last seen ${when(stay.at)}`);
    }
  }
}

/** Until the signal aborts, the object's dialog shows its history. */
export function followHistory(object, signal) {
  [opened, listed] = [object, null];
  $("seen").hidden = true;
  signal.addEventListener("abort", () => (opened = null));
  return showInDialog();
}

async function showInDialog() {
  const object = opened;
  const stay = lastSeen.get(object?.id);
  $("seen").hidden = !stay;
  if (!stay || JSON.stringify(stay) === listed) return;
  listed = JSON.stringify(stay);
  showStay(stay, `${placeOf(stay)}, ${ending(stay)}`);
  // It may have been renamed or forgotten meanwhile, and the next news will say so.
  const events = await call("GET", "history", { query: { name: stay.name, limit: EVENTS_SHOWN } }).catch(() => []);
  if (opened === object) $("seen-events").replaceChildren(...events.reverse().map(eventRow));
}

function eventRow(event) {
  const verb = event.event[0].toUpperCase() + event.event.slice(1);
  const onclick = () => showStay(event, `${placeOf(event)}, ${event.event} ${when(event.at)}`);
  return make("li", {}, make("button", { onclick }, make("b", {}, `${verb} · ${placeOf(event)}`), make("small", {}, when(event.at))));
}

function showStay(entry, words) {
  showPicture($("seen-picture"), entry);
  $("seen-words").textContent = words;
}

function showPicture(image, { stay, at, status }) {
  const source = address(`history/${stay}`, { as_of: `${at} ${status ?? ""}` }); // A stay's picture is renewed.
  if (image.dataset.source === source) return;
  image.onload = image.onerror = ({ type }) => (image.hidden = type === "error"); // Old pictures are dropped.
  image.hidden = false;
  image.src = image.dataset.source = source;
}

function ending({ status, at, first_at, clock }) {
  if (clock !== "live") return `${clock} ${when(at)}`;
  if (status === "in view") return `there now, since ${when(first_at)}`;
  if (status === "unwatched") return `still there ${when(at)}, when it was last looked for`;
  return status === "gone" ? `still there ${when(at)}, but gone since` : `left ${when(at)}`;
}

function placeOf({ place, zone, source, clock }) {
  const name = place ?? (clock === "live" ? source : source.split(/[\\/]/).at(-1));
  return zone ? `${name} (${zone})` : name;
}

function when(text) {
  const date = new Date(text);
  const daysAgo = Math.round((new Date().setHours(0, 0, 0, 0) - new Date(date).setHours(0, 0, 0, 0)) / 864e5);
  const day = ["today", "yesterday"][daysAgo] ?? date.toLocaleDateString([], { dateStyle: "medium" });
  return `${day} ${date.toLocaleTimeString([], { timeStyle: "short" })}`;
}

export async function clearHistoryOf(object) {
  const name = quoted(object.name);
  const question = [`Erase the history of ${name}?`, "When and where it was seen, and those pictures, will be erased for good.", "Erase"];
  await erase("object/history", [object], question, `Erased the history of ${name}.`);
  await refreshHistory();
}

$("clear-history").onclick = async () => {
  if (!(await ask([], "Erase the whole history?", "When and where things were seen, and those pictures, will be erased for good. It will still know them.", "Erase"))) return;
  toast("Erasing…");
  await call("DELETE", "history").finally(refreshHistory);
  toast("Erased the history.");
};

// After the gallery's own listener, which empties a card that has changed.
onChange(() => queueMicrotask(showOnCards));
