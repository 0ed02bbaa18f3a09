// Quiet lines about known things that were nearly found.

import { make, quoted, setText } from "./dom.js";

/** A name keeps its button from frame to frame, so that it can be clicked and keep the focus. */
export function showNearMisses(list, guesses = [], onChoose) {
  const gone = new Map([...list.children].map((line) => [line.dataset.name, line]));
  for (const guess of guesses) {
    const line = gone.get(guess.name) ?? list.appendChild(make("li", {}, make("button", { className: "quiet", title: "Say what this is" })));
    gone.delete(guess.name);
    line.dataset.name = guess.name;
    setText(line.firstChild, `Maybe ${quoted(guess.name)} (${guess.shortfall})`);
    line.firstChild.onclick = () => onChoose(guess);
  }
  for (const line of gone.values()) line.remove();
}
