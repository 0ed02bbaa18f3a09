// The pictures and file names of a grid's tiles. They come a few at a time, for what is in sight by then,
// so that a fling leaves no queue behind it, and the browser's six connections are never all taken.

import { call } from "./api.js";
import { pause } from "./dom.js";

const MOST_REQUESTS = 2;
const IN_ONE_REQUEST = 4;
const MOST_KEPT = 600; // Of about 30 kB each.
const RETRY_MILLISECONDS = 1000;

const keyOf = ({ id, stamp }) => `${id} ${stamp}`;

export class Thumbnails {
  #kept = new Map(); // The longest unseen first.
  #coming = new Set();
  #wanted = [];
  #requests = 0;
  #query;
  #onArrival;

  /** `query()` says whose photos they are. */
  constructor(query, onArrival) {
    [this.#query, this.#onArrival] = [query, onArrival];
  }

  of(photo) {
    return this.#kept.get(keyOf(photo));
  }

  /** In place of all that was wanted before; the most urgent first. */
  want(photos) {
    const keys = new Set(photos.map(keyOf));
    // One that could not be read is tried again when it next comes into sight.
    for (const key of this.#wanted.map(keyOf)) if (!keys.has(key) && this.#kept.get(key)?.trouble) this.#kept.delete(key);
    this.#wanted = photos;
    for (const key of keys) if (this.#kept.has(key)) this.#keep(key, this.#kept.get(key));
    while (this.#requests < MOST_REQUESTS && this.#missing().length) this.#fetch(this.#missing().slice(0, IN_ONE_REQUEST));
  }

  #missing() {
    return this.#wanted.filter((photo) => !this.of(photo) && !this.#coming.has(keyOf(photo)));
  }

  #keep(key, thumbnail) {
    this.#kept.delete(key);
    this.#kept.set(key, thumbnail);
    if (this.#kept.size > MOST_KEPT) this.#kept.delete(this.#kept.keys().next().value);
  }

  async #fetch(photos) {
    const keys = photos.map(keyOf);
    this.#requests++;
    for (const key of keys) this.#coming.add(key);
    try {
      const thumbnails = await call("GET", "photos/thumbnails", { query: [...this.#query(), ...photos.map(({ id }) => ["id", id])] });
      keys.forEach((key, place) => this.#keep(key, thumbnails[place]));
    } catch {
      await pause(RETRY_MILLISECONDS); // The listing is refused too, and says why.
    }
    this.#requests--;
    for (const key of keys) this.#coming.delete(key);
    this.#onArrival();
    this.want(this.#wanted);
  }
}
