// Talking to the server. See docs/http-api.md.

import { pause } from "./dom.js";
import { inPlainWords } from "./wording.js";

const POLL_MILLISECONDS = 100;
const RETRY_MILLISECONDS = 2000;
const UNREACHABLE = "Cannot reach showtell. Is it still running?";
const UNFORESEEN = "It failed in the server, whose log says why.";
const kept = new Set();

/** What the server refused, and why. `kind` is the library's error, such as LessonError. */
export class Refusal extends Error {
  constructor({ detail, error, result, warnings = [] }, status) {
    super([...new Set([detail, ...warnings])].map(inPlainWords).join(" ").trim());
    this.kind = error;
    this.status = status;
    this.result = result;
  }
}

/** The answer of /api/status, once `connect` has had it. */
export const server = {};

export async function connect() {
  Object.assign(server, await call("GET", "status"));
}

export const address = (path, query) => `api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;

export async function call(method, path, { query, json, signal, keepalive } = {}) {
  const body = json && { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } };
  const response = await fetch(address(path, query), { method, signal, keepalive, ...body }).catch(() => {
    signal?.throwIfAborted();
    throw new Refusal({ detail: UNREACHABLE });
  });
  const text = await response.text();
  signal?.throwIfAborted();
  return answerIn(response.status, text);
}

function answerIn(status, text) {
  const answer = /^[[{]/.test(text) ? JSON.parse(text) : { detail: UNFORESEEN };
  if (status >= 400) throw new Refusal(answer, status);
  return answer;
}

function whenAborted(signal, listener) {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener);
}

function erase(path) {
  kept.delete(path);
  call("DELETE", path, { keepalive: true }).catch(() => {}); // It expires anyway.
}

/** Has the server erase something once the signal aborts, or the page is left. */
export function keepUntil(signal, path) {
  kept.add(path);
  whenAborted(signal, () => erase(path));
}

/** Leaving the page will not erase these. */
export const outlastPage = (paths) => paths.forEach((path) => kept.delete(path));

addEventListener("pagehide", () => kept.forEach(erase));

/** Sends files, which the server keeps until the signal aborts. Resolves to their ids. */
export async function upload(files, signal, onProgress) {
  if (files.length > server.most_photos) {
    throw new Refusal({ detail: `That is ${files.length} files, and the limit is ${server.most_photos}.` });
  }
  const total = files.reduce((sum, file) => sum + file.size, 0);
  if (total > server.most_bytes) {
    const [size, limit] = [total, server.most_bytes].map((bytes) => (bytes / 1e9).toFixed(1));
    throw new Refusal({ detail: `That is ${size} GB, and the limit is ${limit} GB.` });
  }
  const ids = [];
  let sent = 0;
  for (const file of files) {
    // A folder cannot be read. Sent as an empty file, it is named with the others that are left out.
    const body = await file.slice(0, 1).arrayBuffer().then(() => file, () => new File([], file.name));
    signal.throwIfAborted();
    const request = await send(body, signal, (bytes) => onProgress?.({ stage: "Loading", done: sent + bytes, total }));
    ids.push(answerIn(request.status, request.responseText).id);
    keepUntil(signal, `uploads/${ids.at(-1)}`);
    sent += file.size;
  }
  return ids;
}

/** The first frame of the first upload that can be read. */
export async function firstStill([id, ...others], signal) {
  try {
    return await call("GET", `uploads/${id}/still`, { signal });
  } catch (error) {
    if (error.kind !== "InputError" || !others.length) throw error;
    return firstStill(others, signal).catch(() => Promise.reject(error));
  }
}

// Unlike fetch, this reports how far an upload has got.
function send(file, signal, onBytes) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address("uploads", { name: file.name }));
    request.upload.onprogress = (event) => onBytes(event.loaded);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Refusal({ detail: `Could not send ${file.name}. Is showtell still running?` }));
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

/** Starts a job, which is cancelled and let go of when the signal aborts. Resolves to its id. */
export async function start(path, json, signal) {
  signal.throwIfAborted();
  const { id } = await call("POST", path, { json });
  keepUntil(signal, `jobs/${id}`);
  return id;
}

/** A job's result, with its `warnings`. */
export async function outcome(id, signal, onProgress) {
  const poll = () => call("GET", `jobs/${id}`, { signal });
  for (;;) {
    // One lost answer does not end a job. A reload, for one, fails the request that is under way.
    const report = await poll().catch((error) => (error.status ? Promise.reject(error) : pause(RETRY_MILLISECONDS, signal).then(poll)));
    if (report.state === "failed") throw new Refusal(report);
    if (report.state === "done") return { ...report.result, warnings: report.warnings.map(inPlainWords).filter(Boolean) };
    onProgress(report);
    await pause(POLL_MILLISECONDS, signal);
  }
}

/** As `outcome`, for a job that saves. A cancel may come too late, so the job is followed to its end. */
export function settled(id, cancel, onProgress) {
  whenAborted(cancel, () => call("POST", `jobs/${id}/cancel`).catch(() => {})); // It may be gone already.
  return outcome(id, undefined, (report) => cancel.aborted || onProgress(report));
}

/** Runs `work(signal)`, and then lets go of all that it put on the server. */
export async function briefly(work, outer) {
  const session = new AbortController();
  try {
    return await work(AbortSignal.any([session.signal, outer ?? session.signal]));
  } finally {
    session.abort();
  }
}
