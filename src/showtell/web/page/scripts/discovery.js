// Discovery: from the camera or a video, and then a name or a dismissal for each thing.

import { briefly, upload } from "./api.js";
import { begin } from "./cameras.js";
import { toast } from "./dialogs.js";
import { $, counted, make, onSubmit, progressIn, quoted, typedIn, warnOfLeaving } from "./dom.js";
import { erase, rename } from "./edits.js";
import { cancel, inherit, settled } from "./jobs.js";
import { fan, known, onChange, showCards, tryRefresh } from "./known.js";
import { needCamera } from "./live.js";
import { goTo, page } from "./pages.js";
import { isRecording, record } from "./recorder.js";

const LOOK_SECONDS = 20;
const note = $("discover-note");
const showProgress = progressIn($("discover-work"));
const unnamed = () => known.filter(({ named }) => !named);
const isBusy = () => !$("discovering").hidden;

export function discoverIn(files) {
  if (isBusy()) return toast("It is still busy with the last one.");
  return discover((run) => launch(async () => ({ files }), run));
}

async function lookAround() {
  const camera = await needCamera();
  if (!camera || isRecording || isBusy()) return;
  const film = (run) => {
    let isDone = false;
    showProgress({ stage: "Filming" });
    Object.assign($("discover-done"), { hidden: false, onclick: () => (isDone = true) }).focus({ preventScroll: true });
    const heeds = (advice) => advice.startsWith("too ");
    const plan = { path: "discoveries", seconds: LOOK_SECONDS, hint: "Move slowly past the things", heeds, wantsFile: true };
    const hooks = { isEnough: () => isDone, onJob: (job) => (run.job = job) };
    return record(camera, run.signal, { ...plan, ...hooks }).finally(() => ($("discover-done").hidden = true));
  };
  await discover((run) => launch(film, run));
}

/** Gets footage to the server, and starts the job. Until then, a reload would lose it. */
function launch(getFootage, run) {
  return briefly(async (launching) => {
    warnOfLeaving(launching);
    const footage = await getFootage(run);
    run.warnings = footage.warnings ?? [];
    // The job holds what it reads, so the uploads are let go of at once.
    if (footage.files) footage.uploads = await upload(footage.files, launching, showProgress);
    run.job = await begin("discoveries", footage, run.signal);
  }, run.signal);
}

/** Shows a run to its end. `begins(run)` gives it its `job`, unless that fails or is cancelled first. */
async function discover(begins) {
  const stop = new AbortController();
  const run = { signal: stop.signal, warnings: [] };
  $("discover-cancel").onclick = () => {
    showProgress({ stage: "Cancelling" });
    stop.abort();
  };
  note.textContent = "";
  showProgress({ stage: "Starting" });
  showBusy(true);
  // A cancel erases the uploads, perhaps before the server has begun on them.
  const trouble = await begins(run).catch((error) => failure(error.status && stop.signal.aborted ? stop.signal.reason : error));
  const news = run.job ? await follow(run) : trouble;
  showBusy(false);
  note.textContent = news;
  if (page !== "discover") {
    const see = { label: "See", run: () => goTo("discover") };
    return toast(news, ...(document.querySelector("dialog[open]") ? [] : [see]));
  }
  // Not from under somebody who is naming the things of an earlier run.
  if (document.activeElement.closest("#unnamed, dialog")) return;
  scrollTo(0, 0);
  note.focus({ preventScroll: true });
}

/** What came of a job, in words. */
async function follow({ job, signal, warnings: before = [] }) {
  try {
    const { things, warnings } = await settled(job, (report) => signal?.aborted || showProgress(report)).finally(tryRefresh);
    return [signal?.aborted ? "Too late to cancel." : "", summary(things), ...before, ...warnings].join(" ").trim();
  } catch (error) {
    return failure(error);
  }
}

function failure(error) {
  const saved = error.result?.things.length;
  const isCancelled = error.name === "AbortError" || error.kind === "CancelledError";
  const kept = saved ? `It had already saved ${counted(saved, "new thing")}.` : "No new thing was saved.";
  return isCancelled || saved ? `${isCancelled ? "Cancelled." : error.message} ${kept}` : error.message;
}

inherit("discovery", async (job, { isOwed, isOver }) => {
  if (isBusy()) return;
  if (isOwed || !isOver) {
    return discover(async (run) => {
      run.job = job;
      run.signal.onabort = () => cancel(job);
    });
  }
  const news = await follow({ job });
  if (!isBusy()) note.textContent = news;
});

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
  input.setAttribute("autocapitalize", "none");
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
