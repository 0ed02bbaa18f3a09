// One thing's day: where it was and when, and a way to say that a sighting was not of it.

import { call, onOldNews } from "./api.js";
import { contradiction } from "./contradictions.js";
import { close, open, toast } from "./dialogs.js";
import { $, make, quoted, setText, showKeyed } from "./dom.js";
import { erase, undoing } from "./edits.js";
import { asSeen, current, fate, onChange, tryRefresh } from "./known.js";
import { isThere, placeOf, showPicture } from "./stays.js";
import { dayOf, midnight, when } from "./times.js";

const MOST_SHOWN = 200;
const dialog = $("day");

// Of the open dialog: its object and signal, the day in view with its stays and the chosen one's id,
// the last time before that day at which the thing was seen, and the later days that were left.
let session;

const noteNews = onOldNews(() => {
  if (!session?.stays || session.signal.aborted) return;
  for (const stay of session.stays) stay.isOld = true;
  show();
});

/** Opens on the day of `time`, or else today. Resolves when the dialog closes. */
export function showDay(object, time = Date.now()) {
  const signal = open(dialog);
  const own = (session = { object, signal, day: midnight(time), stays: null, later: [], turn: 0 });
  if (own.day < midnight(Date.now())) own.later.push(midnight(Date.now()));
  onChange(() => {
    if (!current(own.object)) {
      close(dialog);
      return toast(fate(own.object));
    }
    own.object = current(own.object);
    refreshDay();
  }, signal);
  show();
  refreshDay();
  return new Promise((resolve) => signal.addEventListener("abort", resolve));
}

export async function refreshDay() {
  const own = session;
  if (!own || own.signal.aborted) return;
  const turn = ++own.turn;
  const read = (query) => call("GET", "stays", { query: { name: own.object.name, ...query } });
  const [since, until] = [own.day, midnight(own.day, 1)].map((date) => date.toISOString());
  const eve = new Date(own.day - 1);
  try {
    const [stays, [before]] = await Promise.all([read({ since, until, limit: MOST_SHOWN }), read({ until: eve.toISOString(), limit: 1 })]);
    if (turn !== own.turn || own.signal.aborted) return;
    Object.assign(own, { stays, earlier: before && Math.min(new Date(before.at), eve) });
    noteNews();
    show();
  } catch (error) {
    if (error.kind !== "UnknownObjectError") throw error; // The next news of the memory will say what became of it.
  }
}

function show() {
  const { object, day, earlier, later, stays: read } = session;
  const stays = read ?? [];
  const chosen = stays.find(({ stay }) => stay === session.chosen) ?? stays[0];
  setText($("day-title"), object.name);
  setText($("day-name"), dayOf(day));
  $("day-earlier").ariaDisabled = !earlier;
  $("day-later").ariaDisabled = !later.length;
  $("day-figure").hidden = $("day-strip").parentNode.hidden = !chosen;
  $("clear-seen").hidden = !chosen && !earlier;
  const note = stays.length === MOST_SHOWN ? `These are the day's last ${MOST_SHOWN} sightings.` : "";
  setText($("day-note"), read && !chosen ? "It was not seen on this day." : note);
  if (chosen) {
    showPicture($("day-picture"), chosen, false);
    setText($("day-caption"), `${placeOf(chosen)} · ${spanOf(chosen)}`);
  }
  const key = ({ stay }) => stay;
  showKeyed($("day-strip"), stays, key, () => make("i"), (mark, stay) => fillMark(mark, stay, stay === chosen));
  showKeyed($("day-stays"), stays, key, newRow, (row, stay) => fillRow(row, stay, stay === chosen));
}

function spanOf(stay) {
  const [from, to] = [stay.first_at, stay.at].map((time) => when(time, session.day));
  return isThere(stay) ? `since ${from}` : from === to ? from : `${from} – ${to}`;
}

function choose({ stay }) {
  session.chosen = stay;
  show();
}

function fillMark(mark, stay, isChosen) {
  const { day } = session;
  const share = (time) => Math.min(1, Math.max(0, (new Date(time) - day) / (midnight(day, 1) - day)));
  Object.assign(mark.style, { left: `${100 * share(stay.first_at)}%`, right: `${100 - 100 * share(stay.at)}%` });
  mark.classList.toggle("chosen", isChosen);
  mark.onclick = () => choose(stay);
}

function newRow() {
  const picture = make("span", { className: "snap" }, make("img", { alt: "", loading: "lazy" }));
  const words = make("span", { className: "words" }, make("b"), make("small"));
  return make("li", {}, make("button", { className: "pick" }, picture, words), make("button", { className: "deny" }, "That's not it"));
}

function fillRow({ children: [sighting, denial] }, stay, isChosen) {
  showPicture(sighting.querySelector("img"), stay, true);
  setText(sighting.querySelector("b"), placeOf(stay));
  setText(sighting.querySelector("small"), spanOf(stay));
  sighting.ariaPressed = isChosen;
  sighting.onclick = () => choose(stay);
  denial.ariaDescription = `${placeOf(stay)}, ${spanOf(stay)}`;
  denial.onclick = () => denial.ariaBusy || deny(stay, denial);
}

async function deny(stay, button) {
  const { object } = session;
  button.ariaBusy = "true";
  toast("Saving…");
  const saving = call("POST", `history/${stay.stay}/deny`, { query: asSeen(object) });
  const { lesson, contradicts } = await saving.finally(() => (button.ariaBusy = null)).finally(tryRefresh).finally(refreshDay);
  const news = `Got it. That is not ${quoted(object.name)}.`;
  const undo = undoing(`corrections/${lesson}`, [object], refreshDay);
  const clash = contradiction(contradicts);
  if (clash) toast(`${news} ${clash.text}`, undo, clash.button);
  else toast(news, undo);
}

function turnTo(day) {
  Object.assign(session, { day, earlier: null, stays: null });
  setText($("day-name"), dayOf(day));
  return refreshDay();
}

// Days on which it was not seen are passed over.
$("day-earlier").onclick = () => {
  if (!session.earlier) return;
  session.later.push(session.day);
  return turnTo(midnight(session.earlier));
};
$("day-later").onclick = () => session.later.length && turnTo(session.later.pop());
$("clear-seen").onclick = async () => {
  const name = quoted(session.object.name);
  const question = [`Erase the history of ${name}?`, "When and where it was seen, and those pictures, will be erased for good.", "Erase"];
  await erase("object/history", [session.object], question, `Erased the history of ${name}.`);
  await refreshDay();
};
