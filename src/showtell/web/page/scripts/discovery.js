// Discovery: from the camera or a video, and then a name or a dismissal for each thing.

import { briefly, call, outcome } from "./api.js";
import { begin } from "./cameras.js";
import { ask, noting, toast } from "./dialogs.js";
import { $, counted, make, progressIn, quoted } from "./dom.js";
import { fan, known, onChange, refresh } from "./known.js";
import { needCamera } from "./live.js";
import { rename } from "./name-field.js";
import { isRecording, record } from "./recorder.js";

const LOOK_SECONDS = 20;
const showProgress = progressIn($("discover-work"));
const unnamed = () => known.filter(({ named }) => !named);
let cards = new Map();

export function discoverIn(files) {
  if (!$("discovering").hidden) return toast("It is still busy with the last one.");
  return discover(async () => ({ files }));
}

async function lookAround() {
  const camera = await needCamera();
  if (!camera || isRecording) return;
  await discover(async (signal) => {
    let isDone = false;
    showProgress({ stage: "Filming" });
    Object.assign($("discover-done"), { hidden: false, onclick: () => (isDone = true) }).focus({ preventScroll: true });
    const heeds = (advice) => advice.startsWith("too ");
    const plan = { path: "discoveries", seconds: LOOK_SECONDS, hint: "Move slowly past the things", heeds, isEnough: () => isDone };
    return record(camera, signal, plan).finally(() => ($("discover-done").hidden = true));
  });
}

async function discover(getFootage) {
  const cancel = new AbortController();
  $("discover-cancel").onclick = () => cancel.abort();
  showBusy(true);
  await noting($("discover-note"), () =>
    briefly(async (signal) => {
      const job = await begin("discoveries", await getFootage(signal), signal, showProgress);
      const { things, warnings } = await outcome(job, signal, showProgress);
      await refresh();
      $("discover-note").textContent = [summary(things), ...warnings].join(" ");
      if (location.hash !== "#discover") toast(summary(things), { label: "See", run: () => (location.hash = "discover") });
      else $("unnamed-title").focus();
    }, cancel.signal),
  );
  showBusy(false);
}

function showBusy(isBusy) {
  $("discovering").hidden = !isBusy;
  $("look-around").hidden = $("choose-video").hidden = isBusy;
  $("discover-done").hidden = true;
}

function summary(things) {
  if (!things.length) return "Nothing stood out. Try again from closer, with the things set apart.";
  const old = things.filter((thing) => !thing.new).map(({ name }) => quoted(name));
  const fresh = things.length - old.length;
  const news = fresh ? `Found ${counted(fresh, "new thing")}.` : "Found nothing new.";
  return old.length ? `${news} Recognised ${new Intl.ListFormat("en").format(old)}.` : news;
}

function card(object) {
  const { name } = object;
  const input = make("input", { ariaLabel: `Name for ${name}`, placeholder: "What is it called?", maxLength: 200, autocomplete: "off", required: true });
  input.setAttribute("list", "names");
  const dismiss = make("button", { type: "button", onclick: () => call("DELETE", "object", { query: { name } }).then(refresh) }, "Dismiss");
  const onsubmit = async (event) => {
    event.preventDefault();
    const newName = input.value.trim();
    if (await rename(name, newName)) toast(`Learned ${quoted(newName)}.`);
  };
  const buttons = make("div", { className: "buttons" }, dismiss, make("button", { className: "primary" }, "Keep"));
  return make("li", { className: "thing" }, fan(object), make("form", { onsubmit }, input, buttons));
}

// Cards that stay are left alone, with whatever has been typed into them.
onChange(() => {
  const before = cards;
  const keyed = unnamed().map((object) => [`${object.name} ${object.cover}`, object]);
  cards = new Map(keyed.map(([key, object]) => [key, before.get(key) ?? card(object)]));
  for (const [key, element] of before) if (!cards.has(key)) element.remove();
  for (const [key, element] of cards) if (!before.has(key)) $("unnamed-cards").append(element);
  $("unnamed-title").textContent = `${counted(cards.size, "thing")} to name`;
});

$("look-around").onclick = lookAround;
$("dismiss-all").onclick = async () => {
  if (await ask(`Dismiss ${counted(cards.size, "thing")}?`, "Their pictures will be erased for good.", "Dismiss")) {
    await call("DELETE", "objects/unnamed");
    await refresh();
  }
};
