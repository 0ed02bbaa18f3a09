// The gallery, and one object's lessons.

import { call } from "./api.js";
import { ask, close, open } from "./dialogs.js";
import { $, counted, icon, make, quoted } from "./dom.js";
import { fan, known, onChange, refresh, viewSticker } from "./known.js";
import { merge, rename } from "./name-field.js";
import { teach } from "./teach-dialog.js";

const KINDS = { wave: "Waved", orbit: "Walked round", photos: "Photos", import: "Imported", discovery: "Discovered", correction: "Corrected" };
const dialog = $("object");
let shown;

onChange(() => {
  const cards = known.map((object) => {
    const facts = object.named ? `${counted(object.views, "view")} · ${counted(object.lessons, "lesson")}` : "Not named yet";
    const parts = [fan(object), make("b", {}, object.name), make("small", {}, facts)];
    return make("li", {}, make("button", { className: "thing", onclick: () => show(object.name) }, ...parts));
  });
  $("gallery").replaceChildren(...cards);
  $("no-objects").hidden = known.length > 0;
  $("objects-count").textContent = known.length ? `It knows ${counted(known.length, "thing")}.` : "";
});

async function show(name) {
  if (!known.some((object) => object.name === name)) return close(dialog);
  const lessons = await call("GET", "object/lessons", { query: { name } });
  const others = known.filter((object) => object.name !== name).map((object) => new Option(object.name, object.name));
  shown = $("object-title").textContent = $("new-name").value = name;
  $("merge-into").replaceChildren(new Option("Choose…", ""), ...others);
  $("merging").hidden = !others.length;
  $("lessons").replaceChildren(...lessons.reverse().map((lesson) => section(name, lesson, lessons.length > 1)));
  if (!dialog.open) open(dialog);
}

function section(name, { id, kind, created, views }, canGo) {
  const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const header = make("header", {}, make("p", {}, make("b", {}, KINDS[kind] ?? kind), ` · ${when}`));
  if (canGo) {
    const onclick = () => erase(`object/lessons/${id}`, "Drop this lesson?", `Its ${counted(views.length, "view")} will be erased for good.`, "Drop");
    header.append(make("button", { className: "quiet", onclick }, "Drop lesson"));
  }
  const tiles = views.map((view, place) => {
    const drop = make("button", { ariaLabel: `Drop view ${place + 1}`, title: "Drop this view", onclick: () => dropView(view) }, icon("close"));
    return make("li", { className: view.role === "is" ? "tile" : "tile counter" }, viewSticker(name, view.id), drop);
  });
  return make("section", { className: "stack tight" }, header, make("ul", { className: "stickers" }, ...tiles));
}

function dropView({ id, role }) {
  const isLast = role === "is" && known.find(({ name }) => name === shown).views === 1;
  const text = isLast ? `It is the last one, so ${quoted(shown)} will be forgotten.` : "It will be erased for good.";
  return erase(`object/views/${id}`, "Drop this view?", text, "Drop");
}

async function erase(path, ...question) {
  const name = shown;
  if (!(await ask(...question))) return;
  await call("DELETE", path, { query: { name } });
  await refresh();
  if (dialog.open) await show(name);
}

$("renaming").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("new-name").value.trim().normalize();
  if ((await rename(shown, name)) && dialog.open) await show(name);
};
$("merging").onsubmit = async (event) => {
  event.preventDefault();
  const into = $("merge-into").value;
  if ((await merge(shown, into)) && dialog.open) await show(into);
};
$("forget").onclick = () => erase("object", `Forget ${quoted(shown)}?`, "All its pictures will be erased for good.", "Forget");
$("add-lesson").onclick = () => close(dialog).then(() => teach(shown));
