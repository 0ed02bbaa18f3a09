// "Where is…": each thing, with the place where it was last seen.

import { call, onOldNews, server } from "./api.js";
import { showDay } from "./day.js";
import { ask, toast } from "./dialogs.js";
import { $, coloured, make, quoted, setText, showKeyed, typedIn } from "./dom.js";
import { known, onChange, viewSticker } from "./known.js";
import { goTo, page, whileOn } from "./pages.js";
import { isThere, placeOf, showPicture } from "./stays.js";
import { ago, when } from "./times.js";

const FEWEST_TO_SEARCH = 6; // Fewer fit on a phone's screen.
const alphabet = new Intl.Collator(undefined, { numeric: true });
let stays = null; // Each thing's last, by its name.

const noteNews = onOldNews(() => {
  for (const stay of stays?.values() ?? []) stay.isOld = true;
  if (page === "where") show();
});

export const hasHistory = () => [...stays.values()].some(({ stay }) => stay);

export async function readWhere() {
  stays = new Map((await call("GET", "where")).map((stay) => [stay.name, stay]));
  noteNews();
  show();
}

export const refreshWhere = async () => page === "where" && readWhere();

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function show() {
  if (!stays) return;
  // Not by time, or the cards would change places under a finger.
  const things = known
    .filter(({ name, named }) => named || stays.has(name))
    .toSorted((a, b) => stays.has(b.name) - stays.has(a.name) || alphabet.compare(a.name, b.name));
  $("where-search").hidden = things.length < FEWEST_TO_SEARCH;
  const sought = $("where-search").hidden ? "" : typedIn($("where-search"));
  const matches = ({ name }) => plain(`${name}\n${stays.has(name) ? placeOf(stays.get(name)) : ""}`).includes(plain(sought));
  const shown = things.filter(matches);
  showKeyed($("whereabouts"), shown, ({ id }) => id, newCard, fillCard);
  setText($("where-note"), advice(things, shown, sought));
  $("where-empty").hidden = things.length > 0;
  $("where-teach").hash = server.cameras ? "rooms" : "camera";
  $("clear-history").hidden = !hasHistory();
}

function advice(things, shown, sought) {
  if (!shown.length) return things.length ? `No thing or place is called ${quoted(sought)}.` : "";
  if (server.cameras) return server.logs ? "" : "Its cameras keep no history, so they know only what is in view. For one, put “log: true” in the service's file.";
  return hasHistory() ? "" : "It has kept no history. Under Camera, switch on “Remember where things were”.";
}

function newCard() {
  const words = make("span", { className: "words" }, make("b"), make("span", { className: "place" }), make("small"));
  const picture = make("span", { className: "snap tinted" }, make("span"), make("img", { alt: "", loading: "lazy", hidden: true }));
  return make("li", {}, make("button", { className: "whereabout" }, picture, words));
}

function fillCard({ firstChild: card }, object) {
  const stay = stays.get(object.name);
  const [picture, { children: [name, place, time] }] = card.children;
  if (card.dataset.revision !== object.revision) picture.firstChild.replaceWith(viewSticker(object.name, object.cover[0]));
  card.dataset.revision = object.revision;
  coloured(picture, object.colour);
  if (stay?.stay) showPicture(picture.lastChild, stay, true);
  else Object.assign(picture.lastChild, { hidden: true }).dataset.source = "";
  setText(name, object.name);
  setText(place, stay ? placeOf(stay) : server.cameras && !server.logs ? "Not in view" : "Not seen yet");
  setText(time, stay ? timeOf(stay) : "");
  card.classList.toggle("there", Boolean(stay) && isThere(stay));
  card.classList.toggle("unseen", !stay);
  card.onclick = () => (stay?.stay === null ? goTo("rooms") : showDay(object, stay?.at).then(readWhere));
}

function timeOf(stay) {
  const { status, at, first_at, clock } = stay;
  if (clock !== "live") return `${clock === "taken" ? "Taken" : "Saved"} ${when(at)}`;
  if (isThere(stay)) return `There now, since ${when(first_at)}`;
  if (["in view", "unwatched"].includes(status)) return `Still there ${ago(at)} (${when(at)}), when last looked for`;
  return status === "gone" ? `There ${ago(at)} (${when(at)}), but gone since` : `Left ${ago(at)} (${when(at)})`;
}

$("where-search").oninput = show;
$("clear-history").onclick = async () => {
  if (!(await ask([], "Erase the whole history?", "When and where things were seen, and those pictures, will be erased for good. It will still know them.", "Erase"))) return;
  toast("Erasing…");
  await call("DELETE", "history").finally(readWhere);
  toast("Erased the history.");
};
whileOn("where", () => {
  show();
  return readWhere();
});
onChange(() => page === "where" && readWhere());
