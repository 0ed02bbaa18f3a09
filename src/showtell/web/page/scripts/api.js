// Talking to the server. See docs/http-api.md.

import { $, pause, setText } from "./dom.js";
import { inPlainWords } from "./wording.js";

const RETRY_MILLISECONDS = 500;
export const SILENCE_MILLISECONDS = 10000; // After a power cut, no request fails for minutes.
const GATEWAY_FAULTS = [502, 503, 504];
export const UNREACHABLE = "Cannot reach showtell. Is it still running? Trying again…";
const UNFORESEEN = "It failed in the server, whose log says why.";
const kept = new Set();
const spared = new Map(); // For each dialog that a reload opens again, the paths that it needs.
const statuses = new EventTarget();
let reconnecting;

/** What the server refused, and why. `kind` is the library's error, such as LessonError. */
export class Refusal extends Error {
  constructor({ detail, error, result, warnings = [] }, status) {
    super([...new Set([detail, ...warnings])].map(inPlainWords).join(" ").trim());
    this.kind = error;
    this.status = status;
    this.result = result;
  }
}

/** For a change of which the server can no longer say whether it was made. */
export const inDoubt = () =>
  new Refusal({ detail: "The server no longer has a record of this, so it may or may not have been done. Look under Objects.", error: "InDoubt" });

/** The answer of /api/status, once `connect` has had it. */
export const server = {};

/** The listener hears of each such answer. After a restart, it may be another server's. */
export const onServer = (listener) => statuses.addEventListener("status", () => listener());

function hear(status) {
  Object.assign(server, status);
  statuses.dispatchEvent(new Event("status"));
}

export const connect = async () => hear(await call("GET", "status"));

export const address = (path, query) => `api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;

/**
 * Waits out a network drop. A change is sent again under the same key, so that it is made once, and
 * what this gives is always what the server did. `onAway` hears that the waiting has begun.
 */
export async function call(method, path, { query, json, signal, keepalive, onAway } = {}) {
  const { run } = server;
  const isChange = method !== "GET";
  const headers = {
    ...(json && { "Content-Type": "application/json" }),
    ...(isChange && { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") }),
  };
  for (;;) {
    const answer = await attempt(address(path, query), { method, headers, body: JSON.stringify(json), signal, keepalive });
    signal?.throwIfAborted();
    if (answer) return answerIn(answer.status, answer.text);
    onAway?.();
    await reconnect(signal);
    if (isChange && server.run !== run) throw inDoubt();
    await pause(RETRY_MILLISECONDS, signal);
  }
}

/** Nothing, if no whole answer came or a proxy answered in the server's place. */
async function attempt(url, options) {
  try {
    const response = await fetch(url, options);
    const answer = { status: response.status, text: await response.text() };
    return GATEWAY_FAULTS.includes(answer.status) && !isJson(answer.text) ? null : answer;
  } catch {
    return null;
  }
}

/** Resolves once the server answers, to whether it had been away. */
export function reconnect(signal) {
  reconnecting ??= awaitServer().finally(() => (reconnecting = null));
  return new Promise((resolve, reject) => {
    if (signal) whenAborted(signal, () => reject(signal.reason));
    reconnecting.then(resolve);
  });
}

async function awaitServer() {
  for (let wasAway = false; ; wasAway = true) {
    const answer = await attempt(address("status"));
    showTrouble(answer ? "" : UNREACHABLE);
    if (answer) {
      hear(isJson(answer.text) && answer.status === 200 ? JSON.parse(answer.text) : { run: null });
      return wasAway;
    }
    await pause(RETRY_MILLISECONDS);
  }
}

/** A banner, above any dialog. Empty text takes it away. */
export function showTrouble(text) {
  setText($("offline"), text);
  $("offline").togglePopover(Boolean(text));
  if (text) statuses.dispatchEvent(new Event("trouble"));
}

/** The listener hears, again and again, that its news is old. Returns the function to call when there is fresh news. */
export function onOldNews(listener) {
  let timer;
  statuses.addEventListener("trouble", () => listener());
  return () => {
    clearInterval(timer);
    timer = setInterval(listener, SILENCE_MILLISECONDS);
  };
}

const isJson = (text) => /^[[{]/.test(text);

function answerIn(status, text) {
  const answer = isJson(text) ? JSON.parse(text) : { detail: UNFORESEEN };
  if (status >= 400) throw new Refusal(answer, status);
  return answer;
}

export function whenAborted(signal, listener) {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener);
}

function erase(path) {
  kept.delete(path);
  call("DELETE", path, { keepalive: true }).catch(() => {}); // It may have expired.
}

/** Has the server erase something once the signal aborts, or the page is left. */
export function keepUntil(signal, path) {
  kept.add(path);
  whenAborted(signal, () => erase(path));
}

/** Until the signal aborts, a reload erases none of `work.paths`, and `leftOver(key)` then gives `work`. */
export function outlastPage(key, work, signal) {
  sessionStorage[key] = JSON.stringify(work);
  spared.set(key, work.paths);
  whenAborted(signal, () => spared.get(key) === work.paths && spared.delete(key) && delete sessionStorage[key]);
}

export const leftOver = (key) => JSON.parse(sessionStorage[key] ?? "null");

addEventListener("pagehide", () => kept.forEach((path) => [...spared.values()].flat().includes(path) || erase(path)));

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
    let request;
    while (!(request = await send(body, signal, (bytes) => onProgress?.({ stage: "Loading", done: sent + bytes, total })))) {
      // If the server is there, it was this file that failed.
      if (!(await reconnect(signal))) throw new Refusal({ detail: `Could not send ${file.name}.` });
    }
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

// Unlike fetch, this reports how far an upload has got. Resolves to nothing if no answer came.
function send(file, signal, onBytes) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address("uploads", { name: file.name }));
    request.upload.onprogress = (event) => onBytes(event.loaded);
    request.onload = () => resolve(request);
    request.onerror = () => resolve();
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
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
