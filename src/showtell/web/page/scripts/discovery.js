// Discovery: from the camera or a video, and then a name or a dismissal for each thing.

import { briefly, keepUntil, outlastPage, settled } from "./api.js";
import { begin } from "./cameras.js";
import { toast } from "./dialogs.js";
import { $, counted, make, onSubmit, progressIn, quoted, typedIn, warnOfLeaving } from "./dom.js";
import { erase, rename } from "./edits.js";
import { fan, known, onChange, refresh, showCards } from "./known.js";
import { needCamera } from "./live.js";
import { isRecording, record } from "./recorder.js";

const LOOK_SECONDS = 20;
const note = $("discover-note");
const showProgress = progressIn($("discover-work"));
const unnamed = () => known.filter(({ named }) => !named);
const isBusy = () => !$("discovering").hidden;

export function discoverIn(files) {
  if (isBusy()) return toast("It is still busy with the last one.");
  return discover((signal) => launch(async () => ({ files }), signal));
}

/** Takes up the discovery that was running when this tab was reloaded, if any. */
export function resumeDiscovery() {
  if (!sessionStorage.discovery) return;
  const run = JSON.parse(sessionStorage.discovery);
  return discover(async (signal) => {
    for (const path of run.paths) keepUntil(signal, path);
    return run;
  });
}

async function lookAround() {
  const camera = await needCamera();
  if (!camera || isRecording || isBusy()) return;
  const film = (signal) => {
    let isDone = false;
    showProgress({ stage: "Filming" });
    Object.assign($("discover-done"), { hidden: false, onclick: () => (isDone = true) }).focus({ preventScroll: true });
    const heeds = (advice) => advice.startsWith("too ");
    const plan = { path: "discoveries", seconds: LOOK_SECONDS, hint: "Move slowly past the things", heeds, wantsFile: true, isEnough: () => isDone };
    return record(camera, signal, plan).finally(() => ($("discover-done").hidden = true));
  };
  await discover((signal) => launch(film, signal));
}

/** Gets footage to the server, and starts the job. Until then, a reload would lose it. */
function launch(getFootage, signal) {
  return briefly(async (launching) => {
    warnOfLeaving(launching);
    const footage = await getFootage(signal);
    const job = await begin("discoveries", footage, signal, showProgress);
    const paths = [`jobs/${job}`, ...(footage.uploads ?? []).map((id) => `uploads/${id}`)];
    return { job, paths, warnings: footage.warnings ?? [], before: known.map(({ id }) => id) };
  });
}

async function discover(getRun) {
  const cancel = new AbortController();
  const session = new AbortController();
  let run;
  let news;
  $("discover-cancel").onclick = () => {
    showProgress({ stage: "Cancelling" });
    (run ? cancel : session).abort();
  };
  note.textContent = "";
  showProgress({ stage: "Starting" });
  showBusy(true);
  try {
    run = await getRun(session.signal);
    session.signal.throwIfAborted();
    sessionStorage.discovery = JSON.stringify(run);
    outlastPage(run.paths);
    const { things, warnings } = await settled(run.job, cancel.signal, showProgress).finally(refresh);
    news = [cancel.signal.aborted ? "Too late to cancel." : "", summary(things), ...run.warnings, ...warnings].join(" ").trim();
  } catch (error) {
    const saved = run ? unnamed().filter(({ id }) => !run.before.includes(id)).length : 0;
    const isCancelled = error.name === "AbortError" || error.kind === "CancelledError";
    const kept = saved ? `It had already saved ${counted(saved, "new thing")}.` : "No new thing was saved.";
    news = isCancelled || saved ? `${isCancelled ? "Cancelled." : error.message} ${kept}` : error.message;
  }
  delete sessionStorage.discovery;
  session.abort();
  const hadFocus = $("discovering").matches(":focus-within") || document.activeElement === document.body;
  showBusy(false);
  note.textContent = news;
  if (location.hash !== "#discover") toast(news, { label: "See", run: () => (location.hash = "discover") });
  else if (hadFocus) $(unnamed().length ? "unnamed-title" : "look-around").focus();
}

function showBusy(busy) {
  $("discovering").hidden = !busy;
  $("look-around").hidden = $("choose-video").hidden = busy;
  $("discover-done").hidden = true;
}

function summary(things) {
  if (!things.length) return "Nothing stood out. Try again from closer, with the things set apart.";
  const old = things.filter((thing) => !thing.new).map(({ name }) => quoted(name));
  const fresh = things.length - old.length;
  const news = fresh ? `Found ${counted(fresh, "new thing")}.` : "Found nothing new.";
  return old.length ? `${news} Recognised ${new Intl.ListFormat("en").format(old)}.` : news;
}

function newCard() {
  const input = make("input", { placeholder: "What is it called?", maxLength: 200, autocomplete: "off", required: true });
  input.setAttribute("list", "names");
  const buttons = [make("button", { type: "button" }, "Dismiss"), make("button", { className: "primary" }, "Keep")];
  return make("li", { className: "thing" }, make("span"), make("form", {}, input, make("div", { className: "buttons" }, ...buttons)));
}

function fillCard(card, object) {
  const form = card.lastChild;
  const [input, dismissal] = form.elements;
  card.firstChild.replaceWith(fan(object));
  input.ariaLabel = `Name for ${object.name}`;
  dismissal.onclick = () => dismiss([object]);
  onSubmit(form, () => rename(object, typedIn(input)));
}

function dismiss(things) {
  const [which, whose] = things.length > 1 ? [`${things.length} things`, "Their"] : ["this thing", "Its"];
  const question = [`Dismiss ${which}?`, `${whose} pictures will be erased for good.`, "Dismiss"];
  return erase("objects/unnamed", things, question, `Dismissed ${counted(things.length, "thing")}.`);
}

onChange(() => {
  showCards($("unnamed-cards"), unnamed(), newCard, fillCard);
  $("unnamed-title").textContent = `${counted(unnamed().length, "thing")} to name`;
});

$("look-around").onclick = lookAround;
$("dismiss-all").onclick = () => dismiss(unnamed());
