// Changing the memory. Each change says that it has begun, and what came of it.

import { call } from "./api.js";
import { ask, toast } from "./dialogs.js";
import { quoted } from "./dom.js";
import { asSeen, called, current, tryRefresh } from "./known.js";
import { meantName } from "./names.js";

/** Acts on an object only if it, and any others, are still as the user saw them. */
function act(method, path, objects, json) {
  const query = [["name", objects[0].name], ...asSeen(...objects)];
  return call(method, path, { query, json }).finally(tryRefresh);
}

export async function rename(object, typed) {
  const name = await meantName(typed, object);
  if (name === undefined) return;
  try {
    await act("PATCH", "object", [object], { name });
  } catch (error) {
    if (error.kind === "NameTakenError" && called(name)) return merge(object, called(name));
    throw error;
  }
  toast(object.named ? `Renamed ${quoted(object.name)} to ${quoted(name)}.` : `Learned ${quoted(name)}.`);
}

export async function merge(object, into) {
  if (object.named && !into.named) return merge(into, object); // A number is no name to keep.
  const [name, other] = [quoted(object.name), quoted(into.name)];
  const text = `All the views of ${name} will belong to ${other}. This cannot be undone.`;
  if (!(await ask([object, into], "Are they the same thing?", text, "Merge"))) return;
  toast("Merging…");
  await act("PATCH", "object", [object, into], { name: into.name, merge: true });
  toast(`Merged ${name} into ${other}.`);
}

/** Asks, and then erases what lies at `path`: some objects, or a part of one. */
export async function erase(path, objects, question, news) {
  if (!(await ask(objects, ...question))) return;
  toast("Erasing…");
  await act("DELETE", path, objects);
  toast(news);
}

/** A toast's button that erases what was just saved about `objects`. The path has the lesson's id. */
export function undoing(path, objects, afterwards) {
  const run = async () => {
    toast("Undoing…");
    await call("DELETE", path, { query: { name: (current(objects[0]) ?? objects[0])?.name } }).finally(tryRefresh);
    const gone = objects.filter((object) => object && !current(object));
    toast(["Undone.", ...gone.map(({ name }) => `${quoted(name)} is no longer known.`)].join(" "));
    await afterwards?.();
  };
  return { label: "Undo", run };
}
