// Dialogs, questions and the toast.

import { $, make } from "./dom.js";
import { keepFocus, refocus } from "./focus.js";
import { fan, fate, onChange } from "./known.js";

const TOAST_MILLISECONDS = 9000;
const sessions = new Map(); // Of the open dialogs, the topmost last.
const message = $("toast");
let toastTimer;
let stepAt = history.state?.isStep && location.href; // The address, while the history is on a dialog's step.

const opened = () => [...sessions.keys()].filter((dialog) => dialog.open);
const topmost = () => opened().at(-1) ?? document.body;
keepFocus(topmost);

for (const dialog of document.querySelectorAll("dialog")) {
  // This event comes late, perhaps after the dialog has been opened again.
  dialog.onclose = () => dialog.open || end(dialog);
  dialog.querySelector("[data-close]")?.addEventListener("click", () => close(dialog));
}

/** Shows a dialog. The signal that it returns aborts when the dialog closes. */
export function open(dialog) {
  end(dialog);
  sessions.set(dialog, new AbortController());
  message.hidePopover();
  dialog.showModal();
  if ($("offline").matches(":popover-open")) raise($("offline"));
  addStep();
  return sessions.get(dialog).signal;
}

/** Whatever is shown last lies on top. */
function raise(popover) {
  popover.hidePopover();
  popover.showPopover();
}

export function close(dialog) {
  dialog.close();
  end(dialog);
}

/** A step in the browser's history, so that Back closes a dialog and leaves the page as it is. */
function addStep() {
  if (!stepAt) history.pushState({ isStep: true }, "");
  stepAt = location.href;
}

addEventListener("popstate", () => {
  const hasLeftStep = stepAt === location.href && !history.state?.isStep;
  stepAt = history.state?.isStep && location.href;
  if (!hasLeftStep) return opened().reverse().forEach(close);
  if (!opened().length) return history.back(); // The step has outlived its dialog.
  close(topmost());
  if (opened().length) addStep();
});

function end(dialog) {
  const session = sessions.get(dialog);
  sessions.delete(dialog);
  if (dialog.contains(message) && message.matches(":popover-open")) raiseToast();
  session?.abort();
}

/** Whether the user agrees. The question is withdrawn if one of the objects changes meanwhile. */
export const ask = async (objects, title, text, yes) => (await choose(objects, title, text, { yes })) === "yes";

/** As `ask`, perhaps with a `no` and an object that is `shown`. Resolves to "yes", "no", or nothing. */
export function choose(objects, title, text, { yes, no, shown }) {
  const dialog = $("question");
  $("question-title").textContent = title;
  $("question-text").textContent = text;
  $("question-picture").replaceChildren(...(shown ? [fan(shown)] : []));
  $("question-yes").textContent = yes;
  $("question-no").textContent = no ?? "Cancel";
  $("question-no").value = no ? "no" : "";
  dialog.returnValue = "";
  const signal = open(dialog);
  // A name was typed to get here, and a second Enter must not answer.
  if (no) $("question-title").focus();
  let reason;
  onChange(() => (reason = objects.map(fate).find(Boolean)) && close(dialog), signal);
  return new Promise((resolve) => {
    signal.onabort = () => {
      if (!dialog.returnValue) toast(`${reason ?? "Cancelled."} Nothing was changed here.`);
      resolve(dialog.returnValue);
    };
  });
}

/** A passing message, perhaps with buttons, each `{ label, run }`. The first is then one Tab away, and may say for how many `milliseconds`. */
export function toast(text, ...actions) {
  if (message.matches(":focus-within")) refocus(topmost());
  const buttons = actions.map(({ label, run }) => {
    const onclick = () => {
      hideToast();
      return run();
    };
    return make("button", { onclick }, label);
  });
  message.replaceChildren(make("span", {}, text), ...buttons);
  raiseToast();
  if (buttons.length && !document.activeElement.matches("input, select")) message.focus({ preventScroll: true });
  clearInterval(toastTimer);
  toastTimer = setInterval(() => message.matches(":hover, :focus-visible, :has(:focus)") || hideToast(), actions[0]?.milliseconds ?? TOAST_MILLISECONDS);
}

// Whatever lies outside an open dialog cannot be clicked.
function raiseToast() {
  message.hidePopover();
  topmost().append(message);
  message.showPopover();
}

function hideToast() {
  clearInterval(toastTimer);
  if (message.matches(":focus-within")) refocus(topmost());
  message.hidePopover();
}

message.onkeydown = (event) => {
  if (event.key !== "Escape") return;
  event.preventDefault();
  hideToast();
};

/** Runs the work, and puts what goes wrong into a note, unless that has passed to another session. */
export async function noting(note, work, signal) {
  note.textContent = "";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError" && !signal?.aborted) note.textContent = error.message;
  }
}
