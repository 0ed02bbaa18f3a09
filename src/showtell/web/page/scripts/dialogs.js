// Dialogs, questions and the toast.

import { $, make } from "./dom.js";
import { fate, onChange } from "./known.js";

const TOAST_MILLISECONDS = 9000;
const sessions = new Map(); // Of the open dialogs, the topmost last.
const message = $("toast");
let toastTimer;
let focusedBefore;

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
  return sessions.get(dialog).signal;
}

export function close(dialog) {
  dialog.close();
  end(dialog);
}

function end(dialog) {
  const session = sessions.get(dialog);
  sessions.delete(dialog);
  if (dialog.contains(message) && message.matches(":popover-open")) raiseToast();
  session?.abort();
}

/** Whether the user agrees. The question is withdrawn if one of the objects changes meanwhile. */
export function ask(objects, title, text, yes) {
  const dialog = $("question");
  const signal = open(dialog);
  $("question-title").textContent = title;
  $("question-text").textContent = text;
  $("question-yes").textContent = yes;
  dialog.returnValue = "";
  let reason;
  onChange(() => (reason = objects.map(fate).find(Boolean)) && close(dialog), signal);
  return new Promise((resolve) => {
    signal.onabort = () => {
      const agrees = dialog.returnValue === "yes";
      if (!agrees) toast(`${reason ?? "Cancelled."} Nothing was changed here.`);
      resolve(agrees);
    };
  });
}

/** A passing message, perhaps with one button: `{ label, run }`. That is then one Tab away. */
export function toast(text, action) {
  message.replaceChildren(make("span", {}, text));
  raiseToast();
  if (action) {
    const onclick = () => {
      hideToast();
      return action.run();
    };
    message.append(make("button", { onclick }, action.label));
    if (!document.activeElement.matches("input, select, #toast")) {
      focusedBefore = document.activeElement;
      message.focus({ preventScroll: true });
    }
  }
  clearInterval(toastTimer);
  toastTimer = setInterval(() => message.matches(":hover, :focus-visible, :has(:focus)") || hideToast(), TOAST_MILLISECONDS);
}

// Whatever lies outside an open dialog cannot be clicked.
function raiseToast() {
  message.hidePopover();
  ([...sessions.keys()].findLast((dialog) => dialog.open) ?? document.body).append(message);
  message.showPopover();
}

function hideToast() {
  clearInterval(toastTimer);
  if (message.matches(":focus-within")) focusedBefore?.focus({ preventScroll: true });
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
