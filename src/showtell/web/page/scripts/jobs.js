// Long calls. They are the server's: every tab sees them, and finds them again after a reload.

import { call, inDoubt, keepUntil, Refusal, whenAborted } from "./api.js";
import { $, pause, setText } from "./dom.js";
import { inPlainWords } from "./wording.js";

const POLL_MILLISECONDS = 100;
const DOING = { draft: "Cutting out", save: "Learning", search: "Searching", discovery: "Discovering", review: "Reviewing" };
const own = new Set(); // Those that a part of this tab has begun, and shows by itself.
const followed = new Set();
const heirs = new Map(); // For each kind that saves, who takes up a job that nothing here follows.
// The kind of each job that saves, until this tab has said what came of it.
const awaited = JSON.parse(sessionStorage.awaited ?? "{}");
let starting = 0;

function setAwaited(id, kind) {
  if (kind) awaited[id] = kind;
  else delete awaited[id];
  sessionStorage.awaited = JSON.stringify(awaited);
}

export const cancel = (id) => call("POST", `jobs/${id}/cancel`).catch(() => {}); // It may be gone already.

/** Starts a job, which is cancelled when the signal aborts. Resolves to its id. */
export async function start(path, json, signal, query) {
  signal.throwIfAborted();
  starting++;
  const { id, kind } = await call("POST", path, { json, query }).finally(() => starting--);
  if (!heirs.has(kind)) return claim(id, signal);
  // Its report stays, for the other tabs, and because a cancel may come too late.
  own.add(id);
  setAwaited(id, kind);
  whenAborted(signal, () => id in awaited && cancel(id));
  return id;
}

/** Makes a job that saves nothing this tab's, until the signal aborts and the server lets go of it. */
export function claim(id, signal) {
  own.add(id);
  keepUntil(signal, `jobs/${id}`);
  return id;
}

/** A job's result, with its `warnings`. */
export async function outcome(id, signal, onProgress) {
  for (;;) {
    const report = await call("GET", `jobs/${id}`, { signal });
    if (report.state === "failed") throw new Refusal(report);
    if (report.state === "done") return { ...report.result, warnings: report.warnings.map(inPlainWords).filter(Boolean) };
    onProgress?.(report);
    await pause(POLL_MILLISECONDS, signal);
  }
}

/** As `outcome`, for a job that saves. That is followed to its end, even if it is cancelled. */
export async function settled(id, onProgress) {
  followed.add(id);
  try {
    return await outcome(id, undefined, onProgress);
  } catch (error) {
    throw error.status ? inDoubt() : error; // It was the asking that was refused, not the job.
  } finally {
    setAwaited(id);
  }
}

/**
 * `heir(id, { isOwed, isOver })` is offered other tabs' jobs of a kind that saves, and those that this
 * one `isOwed` from before a reload, until it calls `settled`.
 */
export const inherit = (kind, heir) => heirs.set(kind, heir);

export async function refreshJobs() {
  const jobs = await call("GET", "jobs");
  if (starting) return; // One of them may be this tab's, and not yet known to be.
  // A search of the library is shown under Photos, and ends by itself once nobody looks there.
  const running = jobs.filter(({ state, kind }) => state === "running" && kind !== "photos");
  const lastDiscovery = jobs.filter(({ kind }) => kind === "discovery").slice(-1);
  const owed = Object.entries(awaited).map(([id, kind]) => ({ id, kind }));
  for (const { id, kind, state } of [...owed, ...running, ...lastDiscovery]) {
    if (!followed.has(id) && !own.has(id)) heirs.get(kind)?.(id, { isOwed: id in awaited, isOver: ["done", "failed"].includes(state) });
  }
  showInBar(running.filter(({ id, kind }) => kind === "discovery" || !own.has(id)));
}

/** The oldest of the jobs that no dialog here shows. */
function showInBar([job, ...others]) {
  $("jobs").hidden = !job;
  if (!job) return;
  setText($("jobs-text"), `${DOING[job.kind]}…${others.length ? ` +${others.length}` : ""}`);
  $("jobs").title = job.stage;
  $("jobs-stop").ariaLabel = `Stop ${DOING[job.kind].toLowerCase()}`;
  $("jobs-stop").onclick = () => cancel(job.id).then(refreshJobs);
}
