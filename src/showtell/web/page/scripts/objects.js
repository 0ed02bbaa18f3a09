// The gallery, and one object's lessons.

import { call } from "./api.js";
import { close, open, toast } from "./dialogs.js";
import { $, counted, icon, make, onSubmit, quoted, typedIn } from "./dom.js";
import { erase, merge, rename } from "./edits.js";
import { asSeen, current, fan, fate, known, onChange, showCards, viewSticker } from "./known.js";
import { review } from "./lesson.js";
import { teach } from "./teach-dialog.js";

const KINDS = { wave: "Waved", orbit: "Walked round", photos: "Photos", import: "Imported", discovery: "Discovered", correction: "Corrected" };
const dialog = $("object");
let shown;

onChange(() => {
  showCards($("gallery"), known, () => make("li", {}, make("button", { className: "thing" })), fillCard);
  $("no-objects").hidden = known.length > 0;
  $("objects-count").textContent = known.length ? `It knows ${counted(known.length, "thing")}.` : "";
});

function fillCard({ firstChild: button }, object) {
  const facts = object.named ? `${counted(object.views, "view")} · ${counted(object.lessons, "lesson")}` : "Not named yet";
  button.replaceChildren(fan(object), make("b", {}, object.name), make("small", {}, facts));
  button.onclick = () => manage(object);
}

function manage(object) {
  const signal = open(dialog);
  $("new-name").value = object.name;
  $("merge-into").value = "";
  $("lessons").replaceChildren();
  showOthers(object);
  onChange(() => {
    const now = current(shown);
    if (!now) {
      close(dialog);
      return toast(fate(shown));
    }
    showOthers(now);
    if (now.revision === shown.revision) return;
    if (now.name !== shown.name) toast(fate(shown));
    if ($("new-name").value === shown.name) $("new-name").value = now.name;
    show(now, signal);
  }, signal);
  return show(object, signal);
}

/** A lesson for the object whose dialog is open. */
export const addLessonFrom = (files) => review({ files }, shown);

function showOthers(object) {
  const chosen = Number($("merge-into").value);
  const others = known.filter(({ id }) => id !== object.id).map(({ id, name }) => new Option(name, id, false, id === chosen));
  $("merge-into").replaceChildren(new Option("Choose…", ""), ...others);
  $("merging").hidden = !others.length;
}

async function show(object, signal) {
  shown = object;
  $("object-title").textContent = object.name;
  try {
    const lessons = await call("GET", "object/lessons", { query: [["name", object.name], ...asSeen(object)], signal });
    if (shown === object) $("lessons").replaceChildren(...lessons.reverse().map((lesson) => section(object, lesson, lessons.length > 1)));
  } catch (error) {
    // The next news of the memory will show it as it is now.
    if (!["ChangedError", "UnknownObjectError"].includes(error.kind)) throw error;
  }
}

function section(object, { id, kind, created, views }, canGo) {
  const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const header = make("header", {}, make("p", {}, make("b", {}, KINDS[kind] ?? kind), ` · ${when}`));
  if (canGo) header.append(make("button", { className: "quiet", onclick: () => drop(object, "lesson", id, views) }, "Drop lesson"));
  const tiles = views.map((view, place) => {
    const properties = { ariaLabel: `Drop view ${place + 1}`, title: "Drop this view", onclick: () => drop(object, "view", view.id, [view]) };
    return make("li", { className: view.role === "is" ? "tile" : "tile counter" }, viewSticker(object.name, view.id), make("button", properties, icon("close")));
  });
  return make("section", { className: "stack tight" }, header, make("ul", { className: "stickers" }, ...tiles));
}

function drop(object, part, id, views) {
  const path = `object/${part}s/${id}`;
  const name = quoted(object.name);
  if (views.filter(({ role }) => role === "is").length === object.views) {
    const text = `No other ${part} shows it, so ${name} will be forgotten, and all its pictures erased for good.`;
    return erase(path, [object], [`Drop this ${part} and forget ${name}?`, text, "Forget"], `Forgot ${name}.`);
  }
  const text = `${counted(views.length, "view")} of ${name} will be erased for good.`;
  return erase(path, [object], [`Drop this ${part}?`, text, "Drop"], `Dropped the ${part}.`);
}

onSubmit($("renaming"), () => rename(shown, typedIn($("new-name"))));
onSubmit($("merging"), () => merge(shown, current({ id: Number($("merge-into").value) })));
$("forget").onclick = () => {
  const name = quoted(shown.name);
  return erase("object", [shown], [`Forget ${name}?`, "All its pictures will be erased for good.", "Forget"], `Forgot ${name}.`);
};
$("add-photos").onclick = () => $("file").click();
$("add-lesson").onclick = () => {
  close(dialog);
  return teach(shown);
};
