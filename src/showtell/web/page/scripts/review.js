// Questions about doubtful finds: one at a time, or a grid of them, and then what the answers changed.

import { briefly, call, keepUntil } from "./api.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, coloured, counted, make, progressIn, quoted, setText, typedIn } from "./dom.js";
import { outcome, start } from "./jobs.js";
import { current, followName, onChange, refresh, row, viewSticker } from "./known.js";
import { meantName } from "./names.js";
import { Viewer } from "./viewer.js";

const IN_A_GRID = 12;
const NEXT_MARK = { skip: "yes", yes: "no", no: "skip" };
const KEYS = { y: "review-yes", n: "review-no", o: "review-other", s: "review-skip", u: "review-undo", backspace: "review-undo", g: "review-layout" };
const dialog = $("review");
const note = $("review-note");
const viewer = new Viewer($("review-viewer"));
const showProgress = progressIn($("review-work"));

// Of the open dialog: the review's path, its signal, the stage in view, the questions on show with
// their marks, and for undoing, the answers that each step gave.
let session;

/** A new review, which the server keeps until the signal aborts. Resolves to its id. */
export async function beginReview(signal) {
  const { id } = await call("POST", "reviews", { json: {} });
  keepUntil(signal, `reviews/${id}`);
  return id;
}

/** Asks about some uploads. */
export function askAboutUploads(uploads) {
  const own = begin(false);
  return act(async () => {
    own.path = `reviews/${await beginReview(own.signal)}`;
    const found = await follow("footage", { uploads });
    await showNext();
    note.textContent = found.warnings.join(" ");
  });
}

/** Asks about what a review has seen of the live camera. `onWaiting` hears how many questions are left. */
export function askAboutLive(id, mirrored, onWaiting) {
  Object.assign(begin(mirrored), { path: `reviews/${id}`, isLive: true, onWaiting });
  return act(showNext);
}

function begin(mirrored) {
  const signal = open(dialog);
  const own = (session = { signal, mirrored, stage: "work", questions: [], steps: [], isGrid: false });
  signal.onabort = () => own.stage !== "end" && answered(own) && toast(`Kept ${counted(answered(own), "answer")}.`);
  onChange(() => (own.isBusy || own.questions.every(objectOf) ? show() : act(showNext)), signal);
  followName($("review-name"), note, signal);
  showProgress({ stage: "Starting" });
  show();
  return own;
}

const answered = ({ steps }) => steps.flat().filter(({ answer }) => answer !== "skip").length;
const objectOf = (question) => current({ id: question.object });
const nameIn = (question) => objectOf(question)?.name ?? question.still.detections[0].name;

function ask(method, path, json) {
  return call(method, `${session.path}/${path}`, { json, signal: session.signal });
}

function follow(path, json, outer = session.signal) {
  return briefly(async (signal) => outcome(await start(`${session.path}/${path}`, json, signal), signal, showProgress), outer);
}

/** One thing at a time, so that a second tap cannot answer a question that nobody has seen. */
async function act(work) {
  const own = session;
  if (own.isBusy) return;
  own.isBusy = dialog.ariaBusy = true;
  await noting(note, work, own.signal);
  if (own.signal.aborted) return;
  own.isBusy = dialog.ariaBusy = false;
  if (own.stage === "work") own.stage = "failed";
  show();
}

async function showNext() {
  const own = session;
  const { questions, waiting } = await ask("POST", "questions", { count: own.isGrid ? IN_A_GRID : 1 });
  own.counting?.abort();
  Object.assign(own, { questions, waiting, isNaming: false, more: 0, stage: questions.length ? "ask" : "end" });
  $("review-grid").replaceChildren(...(own.isGrid ? gridRows(questions) : []));
  if (!questions.length) await finish(own);
  own.onWaiting?.(waiting || own.more);
  show();
  dialog.querySelector("h2").focus();
}

async function finish(own) {
  own.more = (await ask("POST", "renew")).waiting;
  $("review-changes").replaceChildren();
  if (!answered(own)) return;
  const counting = (own.counting = new AbortController());
  const signal = AbortSignal.any([own.signal, counting.signal]);
  showProgress({ stage: "Counting again" });
  const count = async () => $("review-changes").replaceChildren(...(await follow("changes", undefined, signal)).changes.map(changeRow));
  // Not awaited: the last answer can be undone meanwhile.
  noting(note, count, signal).then(() => counting.abort() || own.signal.aborted || show());
}

function changeRow({ name, before, after, pictures }) {
  const words = `found in ${after} of ${counted(pictures, "picture")}`;
  const line = row(name, after === before ? `still ${words}` : `now ${words}, was\u00a0${before}`);
  line.firstChild.replaceWith(make("div", {}, ...line.firstChild.children));
  return line;
}

function taught(question) {
  const object = objectOf(question);
  const tile = make("span", { className: "tile tinted" });
  if (object) coloured(tile, object.colour).append(viewSticker(object.name, object.cover[0]));
  return tile;
}

function gridRows(questions) {
  return [...Map.groupBy(questions, ({ object }) => object).values()].map((own) => {
    const heading = make("header", {}, taught(own[0]), make("h3", {}, nameIn(own[0])));
    return make("section", {}, heading, make("div", { className: "choices" }, ...own.map(choice)));
  });
}

function choice(question) {
  const button = make("button", { className: "choice" }, make("img", { src: question.crop, alt: "" }), make("b"));
  const mark = (answer) => {
    question.answer = button.dataset.answer = answer;
    button.lastChild.textContent = { yes: "Yes", no: "No", skip: "?" }[answer];
    button.ariaLabel = `Question ${question.number}, ${nameIn(question)}: ${answer}`;
  };
  mark("skip");
  button.onclick = () => mark(NEXT_MARK[question.answer]);
  return button;
}

function show() {
  const { stage, isGrid, isNaming, questions, waiting, steps, mirrored, counting, more } = session;
  const [question] = questions;
  const isOne = stage === "ask" && !isGrid;
  const shown = {
    work: stage === "work" || (stage === "end" && counting?.signal.aborted === false),
    one: isOne,
    many: stage === "ask" && isGrid,
    end: stage === "end",
    buttons: !isNaming,
    naming: isNaming,
    tools: stage === "ask" || steps.length,
    layout: stage === "ask",
    more,
  };
  for (const [part, isShown] of Object.entries(shown)) $(`review-${part}`).hidden = !isShown;
  dialog.classList.toggle("small", stage !== "ask");
  dialog.classList.toggle("mirrored-crops", mirrored);
  const ending = answered(session) ? `Learned from ${counted(answered(session), "answer")}` : steps.length ? "Nothing was changed" : "Nothing is in doubt";
  const titles = { work: "Looking for doubts", failed: "It could not ask", end: ending, ask: isOne ? `Is this your ${quoted(nameIn(question))}?` : "Which are right?" };
  setText($("review-title"), titles[stage]);
  setText($("review-left"), stage === "ask" ? `About ${waiting} left` : "");
  setText($("review-layout").firstChild, isGrid ? "One at a time" : "Many at once");
  $("review-undo").disabled = !steps.length;
  if (!isOne) return;
  $("review-crop").src = question.crop;
  const cover = `${question.object} ${nameIn(question)} ${objectOf(question)?.cover[0]}`;
  if ($("review-taught").dataset.cover !== cover) $("review-taught").replaceChildren(taught(question));
  $("review-taught").dataset.cover = cover;
  const { source, still } = question;
  viewer.show({ ...still, detections: [], outline: [spotlight(still)] }, mirrored);
  const time = `, ${Math.floor(still.time / 60)}:${String(Math.floor(still.time % 60)).padStart(2, "0")}`;
  setText($("review-source"), session.isLive ? "Where it was" : `${source}${still.time ? time : ""}`);
}

/** A little wider than the box, or its line would hide a small thing. */
function spotlight({ size, detections: [{ box }] }) {
  const margin = Math.max(...size) / 80;
  const [left, top, right, bottom] = box.map((edge, place) => edge + (place < 2 ? -margin : margin));
  return [left, top, right, top, right, bottom, left, bottom];
}

/** Gives some answers, which one Undo takes back. */
function say(answers) {
  const own = session;
  return act(async () => {
    const step = [];
    try {
      for (const { number, answer, is } of answers) {
        // Closing the dialog does not withdraw an answer that was given.
        await call("PUT", `${own.path}/answers/${number}`, { json: { answer, is } });
        if (step.push({ number, answer }) === 1) own.steps.push(step);
      }
    } finally {
      if (step.length && !own.signal.aborted) await showNext();
      refresh();
    }
  });
}

const sayOfThis = (answer, is) => say([{ number: session.questions[0].number, answer, is }]);

function showNaming(isNaming) {
  session.isNaming = isNaming;
  show();
  $("review-name").value = "";
  $(isNaming ? "review-name" : "review-other").focus();
}

for (const answer of ["yes", "no", "skip"]) $(`review-${answer}`).onclick = () => sayOfThis(answer);
$("review-other").onclick = () => showNaming(true);
$("review-back").onclick = () => showNaming(false);
$("review-naming").onsubmit = async (event) => {
  event.preventDefault();
  const [question] = session.questions;
  const name = await meantName(typedIn($("review-name")));
  if (name === undefined || question !== session.questions[0]) return;
  return name === nameIn(session.questions[0]) ? sayOfThis("yes") : sayOfThis("no", name);
};
$("review-save").onclick = () => say(session.questions);
$("review-more").onclick = () => act(showNext);
$("review-done").onclick = () => close(dialog);
$("review-layout").onclick = () =>
  act(() => {
    session.isGrid = !session.isGrid;
    return showNext();
  });
$("review-undo").onclick = () =>
  act(async () => {
    const { steps } = session;
    for (const { number } of steps.at(-1)) await ask("DELETE", `answers/${number}`);
    steps.pop();
    await showNext();
    refresh();
  });

dialog.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && session.isNaming) {
    event.preventDefault();
    return showNaming(false);
  }
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const button = $(KEYS[event.key.toLowerCase()]);
  if (!button?.checkVisibility()) return;
  event.preventDefault();
  button.click();
});
