// Telling of a lesson that an answer contradicts, and offering to forget it.

import { quoted } from "./dom.js";
import { erase } from "./edits.js";
import { called, current } from "./known.js";

/** For the surest of the API's `contradicts`, a sentence and a toast's button; else nothing. */
export function contradiction([surest] = [], afterwards) {
  const object = called(surest?.name);
  if (!object) return;
  const { lesson, view, is_all: isAll } = surest;
  const [part, id] = view === null ? ["lesson", lesson] : ["view", view];
  const run = async () => {
    const meant = current(object) ?? object;
    const name = quoted(meant.name);
    const text = isAll
      ? `No other lesson shows it, so ${name} will be forgotten, and all its pictures erased for good.`
      : `That ${part} will be erased for good. ${name} keeps its other ${part}s.`;
    const news = isAll ? `Forgot ${name}.` : `Forgot that ${part} of ${name}.`;
    await erase(`object/${part}s/${id}`, [meant], [`Forget that ${part} of ${name}?`, text, "Forget"], news);
    await afterwards?.();
  };
  return {
    text: `But a ${part} taught this very thing as ${quoted(object.name)}.`,
    button: { label: `Forget that ${part}`, run },
  };
}
