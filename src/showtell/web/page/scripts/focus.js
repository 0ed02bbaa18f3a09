// When what has the focus is removed or hidden, the focus goes to the nearest thing that is left.

import { hasMouse } from "./dom.js";

const CONTROLS = "a, button, input, select";
const trails = new WeakMap(); // For the page and for each dialog: what last had the focus, and what lay round it.

const isUsable = (element) => element?.checkVisibility() && !element.matches(":disabled");
const scopeOf = (element) => element.closest("dialog") ?? document.body;

addEventListener("focusin", ({ target }) => {
  if (target.closest("#toast")) return;
  const card = target.closest("li");
  const around = [];
  for (let parent = target.parentElement; parent; parent = parent.parentElement) around.push(parent);
  trails.set(scopeOf(target), { target, cards: [card?.nextElementSibling, card?.previousElementSibling], around });
});

/** Outside a list it goes to a heading, never to a button, which a second Enter would press. */
export function refocus(scope) {
  const { target, cards = [], around = [scope] } = trails.get(scope) ?? {};
  const control = cards.find(isUsable)?.querySelector(CONTROLS);
  const neighbour = control?.matches("input") && !hasMouse() ? control.closest("li") : control;
  const headings = around.flatMap((part) => [...part.querySelectorAll("h2")]);
  const next = [target, neighbour, ...headings].find(isUsable);
  if (next && next.tabIndex < 0) next.tabIndex = -1;
  next?.focus({ preventScroll: true });
}

/** `topmost()` gives the dialog or body that is in use. */
export function keepFocus(topmost) {
  const check = () => {
    const { activeElement } = document;
    if (activeElement !== document.body && isUsable(activeElement)) return;
    const last = activeElement === document.body ? trails.get(topmost())?.target : activeElement;
    if (last && !isUsable(last)) refocus(topmost());
  };
  new MutationObserver(check).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "open", "disabled"] });
}
