// The photo library: all of it, or one thing's photos, which arrive as the server verifies them, or those denied it.

import { call, server, whenAborted } from "./api.js";
import { toast } from "./dialogs.js";
import { $, coloured, counted, icon, make, onSubmit, pause, quoted, setText, showKeyed, typedIn, visibilityChange } from "./dom.js";
import { cancel } from "./jobs.js";
import { current, fate, heirOf, known, onChange, viewSticker } from "./known.js";
import { meantName } from "./names.js";
import { page, whileOn } from "./pages.js";
import { openPhoto } from "./photo.js";
import { answerPhotos, takeBack } from "./photo-answers.js";
import { PhotoGrid } from "./photo-grid.js";
import { PhotoSelection } from "./photo-selection.js";
import { Thumbnails } from "./thumbnails.js";
import { minutes, monthOf } from "./times.js";
import { inPlainWords } from "./wording.js";

const SEARCHING_MILLISECONDS = 400;
const SETTLED_MILLISECONDS = 1500;
const PATIENCE_MILLISECONDS = 5000;
const REST = 3; // Times as long as a listing took, so that a long one leaves the server time to search.
const KEPT_LETTERS = 8;
const TITLES = { unsure: "Least sure first", confirmed: "You confirmed these" };
const alphabet = new Intl.Collator(undefined, { numeric: true });
const root = $("photo-grid");

// What is in view: the `object`, if any, and the `order`; the `listing` as last heard and as `shown`, and
// how the `search` stands; the ids that are `leaving` by an answer that is still being saved.
let album;
let visit;
let folders = null;

const readFolders = (signal) => call("GET", "photos/folders", { signal });

/** Neither a damaged index nor a disk that does not answer may keep the rest of the page from opening. */
export const hasLibrary = () => readFolders(AbortSignal.timeout(PATIENCE_MILLISECONDS)).then(({ length }) => length > 0, () => false);

const isOfDenied = ({ order } = album) => order === "denied";
const whose = ({ object, order } = album) => (object ? [["name", object.name], ["order", order]] : []);
const thumbnails = new Thumbnails(whose, () => grid.redraw());
const grid = new PhotoGrid(root, $("photos-bar"), { create: newTile, fill: fillTile, onView });
const selection = new PhotoSelection(root, grid, { onOpen, onChange: showSelection });

function choose(object, order = "date") {
  album?.leave.abort();
  const leave = new AbortController();
  const own = (album = { object, order, leave, signal: AbortSignal.any([visit, leave.signal]), turn: 0, leaving: new Set() });
  sessionStorage.album = JSON.stringify({ memory: server.memory, id: object?.id, order });
  whenAborted(own.signal, () => own.search?.job && cancel(own.search.job));
  Object.assign(selection, { isOffered: Boolean(object), cursor: undefined });
  grid.show([]);
  selection.end();
  showThings();
  $("photo-things").querySelector("[aria-pressed=true]").scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, 0);
  return follow(own);
}

/** The server searches only while it is being asked, so a hidden or closed tab costs it nothing. */
async function follow(own) {
  for (;;) {
    while (document.hidden) await visibilityChange(own.signal);
    const began = performance.now();
    await read(own);
    const least = own.search?.is_searching ? SEARCHING_MILLISECONDS : SETTLED_MILLISECONDS;
    await pause(Math.max(least, Math.min(SETTLED_MILLISECONDS, REST * (performance.now() - began))), own.signal);
  }
}

async function read(own = album) {
  const { signal } = own;
  if (signal.aborted) return;
  const turn = ++own.turn;
  try {
    // In this order, so that a search that has ended is never shown without its last photos.
    const search = own.object && !isOfDenied(own) && (await call("POST", "photos/search", { query: { name: own.object.name }, signal }));
    const query = [...whose(own), ["unless", own.listing?.stamp ?? ""]];
    const [listing, indexed] = await Promise.all([call("GET", "photos", { query, signal }), readFolders(signal)]);
    if (turn < own.answered) return;
    Object.assign(own, { search, answered: turn, trouble: search?.detail && inPlainWords(search.detail) });
    folders = indexed;
    if (listing.groups) own.listing = listing;
  } catch (error) {
    if (signal.aborted || error.kind === "UnknownObjectError") return; // The next news of the memory will say what became of it.
    own.trouble = error.message;
  }
  show();
}

function show() {
  const { object, order, listing, search, trouble } = album;
  const isIndexed = folders?.length > 0;
  if (listing !== album.shown && !selection.isAiming) showGrid(listing);
  const isEmpty = isIndexed && listing?.groups.length === 0;
  $("no-library").hidden = isIndexed || !folders;
  $("photos-bar").hidden = $("photo-things").hidden = !isIndexed;
  $("photo-orders").hidden = $("photos-select").hidden = !object;
  for (const button of $("photo-orders").children) button.ariaPressed = button.value === order;
  $("photos-select").ariaDisabled = !grid.photos.length;
  setText($("photos-title"), object?.name ?? "All photos");
  setText($("photos-count"), listing ? countOf(listing, search) : "…");
  $("photos-progress").hidden = !search?.is_searching;
  if (search?.total && search.done) $("photos-progress").value = search.done / search.total;
  else $("photos-progress").removeAttribute("value");
  setText($("photos-note"), [trouble, ...(folders ?? []).map(remarkOn)].filter(Boolean).join(" "));
  $("photos-hint").hidden = Boolean(object) || !isIndexed || isEmpty || known.some(({ named }) => named);
  $("no-photos").hidden = !isEmpty || Boolean(trouble);
  const [title, text] = emptiness();
  setText($("no-photos").querySelector("h3"), title);
  setText($("no-photos").querySelector("p"), text);
}

function remarkOn({ name, is_away: isAway, is_unfinished: isUnfinished }) {
  if (isAway) return `The folder ${quoted(name)} is not there. Is its disk unplugged?`;
  return isUnfinished ? `The folder ${quoted(name)} is not all indexed yet. If “showtell index” has stopped, run it again.` : "";
}

function countOf({ count, near_misses: maybes }, search) {
  const doing = search?.is_searching && `${search.stage.split(" ")[0].toLowerCase()}…`;
  return [`${count.toLocaleString()} ${isOfDenied() ? "denied " : ""}photo${count === 1 ? "" : "s"}`, maybes && `${maybes.toLocaleString()} maybe`, doing].filter(Boolean).join(" · ");
}

function emptiness() {
  const { object, order, search } = album;
  if (!object) return ["No photos yet", "They appear here as they are indexed."];
  if (isOfDenied()) return ["Nothing has been denied", `Photos that you say are not ${quoted(object.name)} are kept here, so that you can take that back.`];
  if (search?.is_searching) return [`Looking for ${quoted(object.name)}…`, "Its photos appear here as they are found."];
  const doubts = order === "date" ? "“By doubt” has any near misses. Or open" : "Open";
  return [`No photo of ${quoted(object.name)} was found`, `${doubts} one that shows it under “All photos”, and name it there.`];
}

function showGrid(listing = album.shown) {
  const stays = ({ id }) => !album.leaving.has(id);
  const groups = listing.groups
    .map(({ key, photos }) => ({ title: TITLES[key] ?? monthOf(key), photos: photos.map(([id, stamp]) => ({ id, stamp })).filter(stays) }))
    .filter(({ photos }) => photos.length);
  album.shown = listing;
  const months = $("photos-month");
  const titles = album.order === "doubt" ? [] : groups.map(({ title }) => title);
  if (`${titles}` !== `${[...months.options].map(({ text }) => text)}`) months.replaceChildren(...titles.map((title) => new Option(title)));
  months.hidden = titles.length < 2;
  root.hidden = !groups.length;
  grid.show(groups);
}

function showThings() {
  const things = known.filter(({ named }) => named).toSorted((a, b) => alphabet.compare(a.name, b.name));
  const create = () => make("li", {}, make("button", {}, make("span", { className: "tile" }, icon("picture")), make("b")));
  showKeyed($("photo-things"), [undefined, ...things], (object) => object?.id ?? "all", create, ({ firstChild: button }, object) => {
    const [picture, name] = button.children;
    if (object && button.dataset.revision !== object.revision) {
      coloured(picture, object.colour).replaceChildren(viewSticker(object.name, object.cover[0]));
      picture.classList.add("tinted");
      button.dataset.revision = object.revision;
    }
    setText(name, object?.name ?? "All photos");
    button.ariaPressed = object?.id === album.object?.id;
    button.onclick = () => choose(object, object && album.order === "doubt" ? "doubt" : "date");
  });
  show();
}

function newTile({ id }) {
  const parts = [make("img", { alt: "", draggable: false, decoding: "async", hidden: true }), make("i", { className: "found", hidden: true })];
  const words = ["trouble", "badge", "file"].map((className) => make("span", { className }));
  return make("div", { id: `photo-${id}`, role: "option" }, ...parts, ...words, make("i", { className: "tick" }));
}

function fillTile(tile, photo) {
  if (selection.isOffered) tile.ariaSelected = selection.ids.has(photo.id);
  tile.classList.toggle("cursored", photo.id === selection.cursor);
  const thumbnail = thumbnails.of(photo);
  if (!thumbnail || tile.thumbnail === thumbnail) return;
  tile.thumbnail = thumbnail;
  const { file, picture, box, time, standing, trouble } = thumbnail;
  const [image, found, fault, badge, name] = tile.children;
  image.hidden = !picture;
  if (picture) image.src = picture;
  found.hidden = !box;
  if (box) found.style.inset = [box[1], 1 - box[2], 1 - box[3], box[0]].map((share) => `${100 * share}%`).join(" ");
  fault.textContent = trouble ?? "";
  badge.textContent = [{ maybe: "Maybe", confirmed: "Confirmed", denied: "Denied" }[standing], time !== null && `▶\ufe0e ${minutes(time)}`].filter(Boolean).join(" · ");
  // Cameras' names differ at their ends, so it is the middle that is left out.
  const letters = [...(tile.title = file)];
  name.replaceChildren(...[letters.slice(0, -KEPT_LETTERS), letters.slice(-KEPT_LETTERS)].map((part) => make("span", {}, part.join(""))));
}

function onView(photos, group) {
  thumbnails.want(photos);
  if ($("photos-month").selectedIndex !== group) $("photos-month").selectedIndex = group;
}

function showSelection() {
  const { ids, isOn, isOffered, cursor } = selection;
  const isTooMany = ids.size > server.most_answers;
  root.classList.toggle("selecting", isOn);
  root.classList.toggle("boxed", isOn || album.order !== "date");
  root.ariaMultiSelectable = isOffered;
  grid.redraw();
  root.setAttribute("aria-activedescendant", cursor === undefined ? "" : `photo-${cursor}`);
  $("photos-selected").hidden = !isOn;
  $("photos-select").ariaPressed = isOn;
  setText($("selected-count"), isTooMany ? `${ids.size} selected, and the limit is ${server.most_answers}` : ids.size ? `${counted(ids.size, "photo")} selected` : "Select photos");
  if (album.object) setText($("selected-no").firstChild, `Not ${quoted(album.object.name)}`);
  for (const button of $("photos-selected").querySelectorAll("[data-answers]")) button.disabled = !ids.size || isTooMany;
  if (isOn) return;
  showNaming(false);
  if (album.listing !== album.shown) show();
}

function showNaming(isShown) {
  $("selected-naming").hidden = !isShown;
  $("selected-buttons").hidden = isShown || isOfDenied();
  $("selected-denied").hidden = !isOfDenied();
  if (isShown) Object.assign($("selected-name"), { value: "" }).focus();
}

/** With nothing `said`, their noes are taken back. */
async function answer(ids, said) {
  const own = album;
  const leaving = (isOfDenied(own) ? !said : said?.answer === "no") ? ids : [];
  const redraw = () => own.signal.aborted || showGrid();
  for (const id of leaving) own.leaving.add(id);
  redraw();
  try {
    await (said ? answerPhotos(own.object, ids, said, () => read()) : takeBack(own.object, ids, () => read()));
    // A selection that was begun meanwhile keeps the grid as it was, which must not bring these back.
    const without = ({ key, photos }) => ({ key, photos: photos.filter(([id]) => !leaving.includes(id)) });
    if (own.shown !== own.listing) own.shown = { groups: own.shown.groups.map(without) };
  } finally {
    for (const id of leaving) own.leaving.delete(id);
    redraw();
  }
}

async function answerSelected(said) {
  const own = album;
  const ids = [...selection.ids];
  const saving = answer(ids, said);
  selection.end();
  root.focus({ preventScroll: true });
  try {
    await saving;
  } catch (error) {
    if (!own.signal.aborted && !selection.isOn) selection.begin(ids.filter((id) => grid.placeOf(id) !== undefined));
    throw error;
  }
}

async function onOpen(id) {
  const own = album;
  const onCorrection = (named) => void (named ? choose(named) : read());
  const last = await openPhoto({ ids: grid.photos.map(({ id }) => id), place: grid.placeOf(id), object: () => own.object, isOfDenied: isOfDenied(own), answer, onCorrection });
  if (own.signal.aborted) return;
  if (last !== id) grid.reveal((selection.cursor = last));
  showSelection();
}

for (const button of $("photo-orders").children) button.onclick = () => choose(album.object, button.value);
$("photos-month").onchange = ({ target }) => grid.scrollToGroup(target.selectedIndex);
$("photos-select").onclick = () => (selection.isOn ? selection.end() : grid.photos.length && selection.begin());
$("selected-cancel").onclick = () => selection.end();
$("selected-yes").onclick = () => answerSelected({ answer: "yes" });
$("selected-no").onclick = () => answerSelected({ answer: "no" });
$("selected-take-back").onclick = () => answerSelected();
$("selected-other").onclick = () => showNaming(true);
$("selected-back").onclick = () => showNaming(false);
onSubmit($("selected-naming"), async () => {
  const own = album;
  const name = await meantName(typedIn($("selected-name")));
  if (name === undefined || own.signal.aborted || !selection.ids.size) return;
  answerSelected(name === own.object.name ? { answer: "yes" } : { answer: "no", is: name });
});
addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey, defaultPrevented } = event;
  if (page !== "photos" || !selection.isOn || defaultPrevented || target.closest("dialog") || ctrlKey || metaKey || altKey) return;
  const answers = isOfDenied() ? { t: "take-back" } : { y: "yes", n: "no", o: "other" };
  const keys = target.matches("input") ? { Escape: "back" } : { Escape: "cancel", ...answers };
  if (!keys[key]) return;
  event.preventDefault();
  $(`selected-${keys[key]}`).click();
});

onChange(() => {
  if (page !== "photos") return;
  const { object } = album;
  if (object && !current(object)) {
    if (heirOf(object.id)) toast(fate(object));
    return choose(heirOf(object.id));
  }
  album.object = current(object);
  showThings();
  showSelection();
});

whileOn("photos", (signal) => {
  const { memory, id, order } = JSON.parse(sessionStorage.album ?? "{}");
  const object = memory === server.memory ? heirOf(id) : undefined;
  visit = signal;
  whenAborted(signal, () => thumbnails.want([]));
  return choose(object, object ? order : "date");
});
