// Renaming and merging. Each resolves to whether it was done.

import { call } from "./api.js";
import { ask } from "./dialogs.js";
import { quoted } from "./dom.js";
import { refresh } from "./known.js";

export async function rename(name, newName) {
  try {
    await call("PATCH", "object", { query: { name }, json: { name: newName } });
  } catch (error) {
    if (error.kind === "NameTakenError") return merge(name, newName);
    throw error;
  }
  await refresh();
  return true;
}

export async function merge(name, into) {
  const text = `All the views of ${quoted(name)} will belong to ${quoted(into)}. This cannot be undone.`;
  if (!(await ask("Are they the same thing?", text, "Merge"))) return false;
  await call("PATCH", "object", { query: { name }, json: { name: into, merge: true } });
  await refresh();
  return true;
}
