// Making and showing elements. Text is only ever set as text, never parsed as HTML.

export const $ = (id) => document.getElementById(id);

/** An element with these properties and children. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function makeSvg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const icon = (name) => makeSvg("svg", {}, makeSvg("use", { href: `icons.svg#${name}` }));

export function coloured(element, colour) {
  element.style.setProperty("--colour", colour);
  return element;
}

/** Leaves equal text alone, so that screen readers do not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Has a child for each item, in their order. One that stays keeps its element, and so its focus and any press on it. */
export function showKeyed(list, items, keyOf, create, fill) {
  const keys = items.map((item, place) => `${keyOf(item, place)}`);
  const kept = new Map([...list.children].map((child) => [child.dataset.key, child]));
  for (const [key, child] of kept) if (!keys.includes(key)) child.remove();
  items.forEach((item, place) => {
    const child = kept.get(keys[place]) ?? create(item);
    child.dataset.key = keys[place];
    if (list.children[place] !== child) list.insertBefore(child, list.children[place] ?? null);
    fill(child, item);
  });
}

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// The isolates keep a right-to-left name from turning the sentence round it.
export const quoted = (name) => `“\u2068${name}\u2069”`;

/** A field's text, as the server would store it. */
export const typedIn = (input) => input.value.trim().normalize();

export const hasMouse = () => matchMedia("(pointer: fine)").matches;

/** On a phone, focus would raise the keyboard over what there is to look at. */
export const focusUnlessPhone = (input) => hasMouse() && input.focus();

/** A second Enter does nothing while the first is being dealt with. */
export function onSubmit(form, work) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await work().finally(() => (form.ariaBusy = null));
  };
}

/** Until the signal aborts, the browser asks before it reloads or closes the page. */
export const warnOfLeaving = (signal) => addEventListener("beforeunload", (event) => event.preventDefault(), { signal });

/** Fills an element with a caption and a bar. Returns the function that moves them. */
export function progressIn(element) {
  const caption = make("p", { role: "status" });
  const bar = make("progress", { ariaLabel: "Progress" });
  element.replaceChildren(caption, bar);
  return ({ stage, done, total }) => {
    setText(caption, `${stage}…`);
    if (total && done) bar.value = done / total;
    else bar.removeAttribute("value");
  };
}

/** Resolves when this tab is next hidden or shown. */
export const visibilityChange = (signal) => new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));

/** Resolves after a while, or rejects as soon as the signal aborts. */
export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal?.addEventListener("abort", abort, { once: true });
    setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
  });
}
