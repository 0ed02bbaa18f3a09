// Questions about doubtful finds: one at a time, or a grid of them, and then what the answers changed.

import { briefly, call, keepUntil, leftOver, outlastPage } from "./api.js";
import { contradiction } from "./contradictions.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, coloured, counted, make, progressIn, quoted, setText, typedIn } from "./dom.js";
import { claim, outcome, start } from "./jobs.js";
import { current, followName, known, onChange, row, tryRefresh, viewSticker } from "./known.js";
import { meantName } from "./names.js";
import { minutes } from "./times.js";
import { polygonOf, Viewer } from "./viewer.js";

const IN_A_GRID = 12;
const GLANCE_MILLISECONDS = 400; // Longer than between two presses of a slip, and shorter than any look.
const NEXT_MARK = { skip: "yes", yes: "no", no: "skip" };
const KEYS = { y: "review-yes", n: "review-no", o: "review-other", s: "review-skip", u: "review-undo", backspace: "review-undo", g: "review-layout" };
const dialog = $("review");
const note = $("review-note");
const viewer = new Viewer($("review-viewer"));
const showProgress = progressIn($("review-work"));

// Of the open dialog: its signal, the stage in view, and the server's last word on the questions.
// What a reload must bring back is in `place`: the review's paths, the layout, the unsaved marks.
let session;

/** A new review, which the server keeps until the signal aborts. Resolves to its id. */
export async function beginReview(signal) {
  const { id } = await call("POST", "reviews", { json: {} });
  keepUntil(signal, `reviews/${id}`);
  return id;
}

/** Asks about some uploads. */
export function askAboutUploads(uploads) {
  const own = begin({ uploads: uploads.map((id) => `uploads/${id}`) });
  return act(async () => {
    own.place.path = `reviews/${await beginReview(own.held.signal)}`;
    await search(own, (signal) => start(`${own.place.path}/footage`, { uploads }, signal));
  });
}

/** Asks about what a review has seen of the live camera. */
export function askAboutLive(id, mirrored) {
  begin({ path: `reviews/${id}`, isLive: true, mirrored });
  return act(showNext);
}

/** Takes up the review that was open when this tab was reloaded, if any. */
export function resumeReview() {
  const place = leftOver("review");
  if (!place) return;
  const own = begin(place);
  for (const path of [place.path, ...place.uploads]) keepUntil(own.held.signal, path);
  return act(() => (place.job ? search(own, (signal) => claim(place.job, signal)) : showNext(own)));
}

function begin(place) {
  const signal = open(dialog);
  // `held` outlasts the dialog, until an answer that is on its way has arrived.
  const own = (session = { signal, held: new AbortController(), stage: "work", questions: [], tapped: [] });
  own.place = { uploads: [], marks: {}, mirrored: false, isGrid: false, ...place };
  signal.onabort = () => leave(own);
  onChange(() => (own.work || own.questions.every(objectOf) ? show() : act(showUnseen)), signal);
  followName($("review-name"), note, signal);
  showProgress({ stage: "Starting" });
  return own;
}

async function leave(own) {
  const trouble = await own.work;
  const marks = Object.keys(own.place.marks).length;
  const news = [trouble, since(own, "answered") && `Kept ${counted(since(own, "answered"), "answer")}.`, marks && `Left ${counted(marks, "mark")} unsaved.`];
  if (news.some(Boolean) && (own.stage !== "end" || trouble !== undefined)) toast(news.filter(Boolean).join(" "));
  if (own.place.isLive && own.stage === "end") await ask(own, "POST", "renew").catch(() => {}); // The camera's next round.
  own.held.abort();
}

function remember({ place, signal }) {
  if (place.path && !signal.aborted) outlastPage("review", { ...place, paths: [place.path, `jobs/${place.job}`, ...place.uploads] }, signal);
}

/** The camera's review may have had answers before this dialog opened. */
const since = ({ counts, place }, count) => (counts ? counts[count] - place.atFirst[count] : 0);
const objectOf = (question) => current({ id: question.object });
const nameIn = (question) => objectOf(question)?.name ?? question.still.detections[0].name;
const ask = (own, method, path, json) => call(method, `${own.place.path}/${path}`, { json, keepalive: method === "PUT" });

/** One thing at a time. Meanwhile `own.work` is a promise of what went wrong, or of no words. */
async function act(work) {
  const own = session;
  if (own.work) return;
  note.textContent = $("review-news").textContent = "";
  own.work = work(own).then(() => "", (error) => (error.name === "AbortError" ? "" : error.message));
  show();
  const trouble = await own.work;
  own.work = undefined;
  if (own.signal.aborted) return;
  note.textContent ||= trouble;
  if (own.stage === "work") own.stage = "failed";
  show();
}

async function search(own, begun) {
  const { warnings } = await briefly(async (signal) => {
    own.place.job = await begun(signal);
    remember(own);
    return outcome(own.place.job, signal, showProgress);
  }, own.signal).finally(() => delete own.place.job && remember(own));
  await showNext(own);
  note.textContent = warnings.join(" ");
}

async function showNext(own) {
  const { place } = own;
  const count = place.isGrid ? IN_A_GRID : 1;
  const { questions, ...counts } = await ask(own, "POST", "questions", { count }).catch((error) => {
    if (error.status === 404) Object.assign(own, { stage: "failed", questions: [] });
    throw error;
  });
  place.atFirst ??= counts;
  own.counting?.abort();
  Object.assign(own, { questions, counts, isNaming: false, stage: questions.length ? "ask" : "end" });
  const isGone = (number) => questions.length < count && questions.every((one) => one.number !== number);
  for (const number of Object.keys(place.marks).map(Number).filter(isGone)) mark(number, "skip", own);
  if (own.signal.aborted) return;
  $("review-grid").replaceChildren(...(place.isGrid ? gridRows(questions) : []));
  if (!questions.length) countChanges(own);
  show();
  dialog.querySelector("h2").focus();
}

/** For questions that take the place of others: a second press, meant for those, must not answer them. */
async function showUnseen(own) {
  await showNext(own);
  clearTimeout(own.glance);
  own.glance = setTimeout(() => (own.glance = null) || own.signal.aborted || show(), GLANCE_MILLISECONDS);
}

/** Not awaited: the last answer can be undone meanwhile. */
async function countChanges(own) {
  own.counting?.abort();
  $("review-changes").replaceChildren();
  if (!since(own, "answered")) return;
  const counting = (own.counting = new AbortController());
  const signal = AbortSignal.any([own.signal, counting.signal]);
  const count = async (held) => outcome(await start(`${own.place.path}/changes`, undefined, held), held, showProgress);
  showProgress({ stage: "Counting again" });
  await noting(note, async () => $("review-changes").replaceChildren(...(await briefly(count, signal)).changes.map(changeRow)), signal);
  counting.abort();
  if (!own.signal.aborted) show();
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
  const button = make("button", { className: "choice", question }, make("img", { src: question.crop, alt: "" }), make("b"));
  button.onclick = () => {
    if (session.work) return;
    session.tapped = [...session.tapped.filter((other) => other !== question.number), question.number];
    mark(question.number, NEXT_MARK[markOf(question)]);
    show();
  };
  return button;
}

const markOf = ({ number }) => session.place.marks[number] ?? "skip";

function mark(number, answer, own = session) {
  if (answer !== "skip") return (own.place.marks[number] = answer);
  delete own.place.marks[number];
  own.tapped = own.tapped.filter((other) => other !== number);
}

function show() {
  const { stage, isNaming, questions, counts, counting, tapped, place, work, glance } = session;
  const { isGrid, mirrored } = place;
  const [question] = questions;
  const isOne = stage === "ask" && !isGrid;
  const answered = since(session, "answered");
  const given = stage !== "failed" && answered + since(session, "skipped");
  const shown = {
    work: stage === "work" || (stage === "end" && counting?.signal.aborted === false),
    one: isOne,
    many: stage === "ask" && isGrid,
    end: stage === "end",
    buttons: !isNaming,
    naming: isNaming,
    tools: stage === "ask" || given,
    layout: stage === "ask",
    more: counts?.further,
  };
  remember(session);
  for (const [part, isShown] of Object.entries(shown)) $(`review-${part}`).hidden = !isShown;
  dialog.ariaBusy = Boolean(work || glance);
  for (const part of ["yes", "no", "skip", "save"]) $(`review-${part}`).ariaDisabled = dialog.ariaBusy;
  dialog.classList.toggle("small", stage !== "ask");
  dialog.classList.toggle("mirrored-crops", mirrored);
  const ending = answered ? `Learned from ${counted(answered, "answer")}` : given ? "Nothing was changed" : "Nothing is in doubt";
  const titles = { work: "Looking for doubts", failed: "It could not ask", end: ending, ask: isOne ? `Is this your ${quoted(nameIn(question))}?` : "Which are right?" };
  setText($("review-title"), titles[stage]);
  setText($("review-left"), stage === "ask" ? `About ${counts.waiting} left` : "");
  setText($("review-layout").firstChild, isGrid ? "One at a time" : "Many at once");
  $("review-undo").disabled = !given && !(isGrid && tapped.length);
  for (const button of dialog.querySelectorAll(".choice")) {
    const answer = (button.dataset.answer = markOf(button.question));
    setText(button.lastChild, { yes: "Yes", no: "No", skip: "?" }[answer]);
    button.ariaLabel = `Question ${button.question.number}, ${nameIn(button.question)}: ${answer}`;
  }
  if (!isOne) return;
  $("review-crop").src = question.crop;
  const cover = `${question.object} ${nameIn(question)} ${objectOf(question)?.cover[0]}`;
  if ($("review-taught").dataset.cover !== cover) $("review-taught").replaceChildren(taught(question));
  $("review-taught").dataset.cover = cover;
  const { source, still } = question;
  viewer.show({ ...still, detections: [], outline: [spotlight(still)] }, mirrored);
  setText($("review-source"), place.isLive ? "Where it was" : `${source}${still.time ? `, ${minutes(still.time)}` : ""}`);
}

/** A little wider than the box, or its line would hide a small thing. */
function spotlight({ size, detections: [{ box }] }) {
  const margin = Math.max(...size) / 80;
  return polygonOf(box.map((edge, place) => edge + (place < 2 ? -margin : margin)));
}

/** Whatever becomes of the request, what is then shown is what the server holds. */
function change(work, next = showNext) {
  return act((own) =>
    work(own).finally(() => {
      tryRefresh();
      return next(own);
    }),
  );
}

/** Gives some answers, by question number. They are saved together, and one Undo takes them back. */
function say(answers) {
  return change(async (own) => {
    const saved = await ask(own, "PUT", "answers", { answers });
    const surest = Object.values(saved).flatMap(({ contradicts }) => contradicts.slice(0, 1));
    const lessons = Map.groupBy(surest, ({ lesson, name }) => `${lesson} ${name}`).values();
    if (!own.signal.aborted) $("review-news").replaceChildren(...[...lessons].flatMap(offerToForget));
    for (const number of Object.keys(answers)) mark(Number(number), "skip", own);
  }, showUnseen);
}

function offerToForget(contradicts) {
  const { button } = contradiction(contradicts) ?? {};
  if (!button) return [];
  const [{ name, view }] = contradicts;
  const text = `What you just answered about was taught as ${quoted(name)}, in one ${view === null ? "lesson" : "view"}.`;
  const onclick = async () => {
    const [own, before] = [session, known];
    await button.run();
    if (known === before || own.signal.aborted) return;
    line.remove();
    if (own.stage === "end") countChanges(own);
  };
  const line = make("span", {}, text, make("button", { onclick }, button.label));
  return line;
}

const sayOfThis = (answer, is) => say({ [session.questions[0].number]: { answer, is } });

/** In a grid, the last mark goes first. Saved answers that are taken back come there as marks again. */
function undo() {
  const number = session.place.isGrid && !session.work && session.tapped.at(-1);
  if (number) {
    mark(number, "skip");
    setText($("review-news"), "Took back the last mark.");
    return show();
  }
  return change(async (own) => {
    const undone = await ask(own, "POST", "undo");
    if (own.place.isGrid) for (const { number, answer } of undone) mark(number, answer, own);
    const said = undone.filter(({ answer }) => answer !== "skip");
    const about = said.length === 1 && objectOf(said[0]);
    const words = about ? `the ${said[0].answer} about ${quoted(about.name)}` : counted(said.length || undone.length, said.length ? "answer" : "skip");
    setText($("review-news"), `Took back ${words}.`);
  });
}

function showNaming(isNaming) {
  session.isNaming = isNaming;
  show();
  $("review-name").value = "";
  $(isNaming ? "review-name" : "review-other").focus();
}

for (const answer of ["yes", "no", "skip"]) $(`review-${answer}`).onclick = () => session.glance || sayOfThis(answer);
$("review-other").onclick = () => showNaming(true);
$("review-back").onclick = () => showNaming(false);
$("review-naming").onsubmit = async (event) => {
  event.preventDefault();
  const [question] = session.questions;
  const name = await meantName(typedIn($("review-name")));
  if (name === undefined || question.number !== session.questions[0]?.number) return;
  return name === nameIn(session.questions[0]) ? sayOfThis("yes") : sayOfThis("no", name);
};
$("review-save").onclick = () => session.glance || say(Object.fromEntries(session.questions.map((one) => [one.number, { answer: markOf(one) }])));
$("review-more").onclick = () => change((own) => ask(own, "POST", "renew"));
$("review-done").onclick = () => close(dialog);
$("review-layout").onclick = () => change(async ({ place }) => (place.isGrid = !place.isGrid));
$("review-undo").onclick = undo;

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
