// Which page is shown. A page is a link in the bar, the parts that name it in `data-page`, and its listeners here.

const links = [...document.querySelectorAll("nav a")];
const changes = new EventTarget();
let home = null;
let isHeld = false;
let visit = new AbortController();

/** The name of the one in sight. There is none until it is known which to open on. */
export let page = null;

/** The listener is given the page that was left. */
export const onPage = (listener) => changes.addEventListener("change", ({ detail }) => listener(detail));

/** Starts `work(signal)` each time that page is shown. The signal aborts when it is left. */
export const whileOn = (name, work) => onPage(() => page === name && work(visit.signal));

/** While a camera records, the page stays. */
export const holdPage = (held) => (isHeld = held);

export function goTo(name) {
  if (page !== name) location.hash = name;
  show();
}

/** Says which page an address without one means. */
export function setHome(name) {
  home = name;
  show();
}

function show() {
  const asked = links.find(({ hash, hidden }) => hash === location.hash && !hidden)?.hash.slice(1) ?? home;
  if (asked === page) return;
  if (isHeld) return history.replaceState(null, "", `#${page}`);
  const left = page;
  page = asked;
  visit.abort();
  visit = new AbortController();
  for (const part of document.querySelectorAll("[data-page]")) part.hidden = !part.dataset.page.split(" ").includes(page);
  for (const link of links) link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
  if (left) scrollTo(0, 0);
  changes.dispatchEvent(new CustomEvent("change", { detail: left }));
}

addEventListener("hashchange", show);
