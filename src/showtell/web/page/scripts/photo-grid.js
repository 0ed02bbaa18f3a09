// Square tiles under headings, of which only those near the screen exist. The window is what scrolls.

import { make, setText, showKeyed } from "./dom.js";

// In pixels of the screen.
const NARROWEST_TILE = 160;
const FEWEST_COLUMNS = 3;
const GAP = 3;
const HEADING = 44;
const AHEAD = 400; // Above and below the screen, so that a scroll meets tiles that are ready.

export class PhotoGrid {
  /** All of them in their order, each with an `id`. */
  photos = [];
  #root;
  #bar;
  #headings = make("div");
  #tiles = make("div");
  #hooks;
  #groups = [];
  #rows = []; // Each has its `top`, its first `group`, and the places `from` and `to` of its photos, or else `headings`.
  #places = new Map();
  #width = 0;
  #side = 0;
  #drawn = "";

  /**
   * `bar` stays over the top of the grid. `create(photo)` and `fill(tile, photo)` make the tiles, and
   * `onView(photos, group)` hears which are needed, the most urgent first, and which group is at the top.
   */
  constructor(root, bar, hooks) {
    [this.#root, this.#bar, this.#hooks] = [root, bar, hooks];
    this.#headings.ariaHidden = "true";
    root.append(this.#headings, this.#tiles);
    addEventListener("scroll", () => this.#draw(), { passive: true });
    addEventListener("resize", () => this.#draw());
    // A frame later, since the layout changes the very size that is observed.
    new ResizeObserver(() => requestAnimationFrame(() => root.clientWidth !== this.#width && this.show(this.#groups))).observe(root);
  }

  /** Takes groups of a `title` and `photos`. Whatever comes or goes above them, the photos in sight stay there. */
  show(groups) {
    const { top, bottom } = this.#inSight();
    const held = top > 0 ? this.#between(top, bottom).flatMap((row) => this.#photosOf(row).map(({ id }) => [id, row.top])) : [];
    const scrolled = scrollY;
    this.#groups = groups;
    this.#layOut();
    const [id, before] = held.find(([id]) => this.#places.has(id)) ?? [];
    const shift = id === undefined ? 0 : this.#rows[this.#rowOf(id)].top - before;
    this.#root.classList.toggle("gliding", !shift);
    if (shift) scrollTo(0, scrolled + shift);
    this.redraw();
  }

  redraw() {
    this.#drawn = "";
    this.#draw();
  }

  /** Its place in `photos`, if it is there. */
  placeOf(id) {
    return this.#places.get(id);
  }

  /** The photo so many rows below that one, in its column or as near as there is one. */
  below(id, rows) {
    let at = this.#rowOf(id);
    const column = this.placeOf(id) - this.#rows[at].from;
    for (let next = at + Math.sign(rows), left = Math.abs(rows); left && this.#rows[next]; next += Math.sign(rows)) {
      if (this.#rows[next].to > this.#rows[next].from) [at, left] = [next, left - 1];
    }
    return this.photos[Math.min(this.#rows[at].from + column, this.#rows[at].to - 1)];
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(innerHeight / this.#side) - 1);
  }

  get firstInSight() {
    const { top, bottom } = this.#inSight();
    return this.#between(top + this.#side / 2, bottom).flatMap((row) => this.#photosOf(row))[0];
  }

  /** Scrolls no further than brings it into sight. */
  reveal(id) {
    if (!this.#places.has(id)) return;
    const { top, bottom } = this.#inSight();
    const row = this.#rows[this.#rowOf(id)];
    const covered = parseFloat(getComputedStyle(this.#root).scrollMarginBottom);
    scrollBy(0, Math.min(row.top - top, Math.max(0, row.top + this.#side + covered - bottom)));
    this.#draw();
  }

  scrollToGroup(group) {
    const { top } = this.#rows.find(({ headings }) => headings?.some((heading) => heading.group === group));
    scrollBy(0, this.#root.getBoundingClientRect().top + top - this.#bar.offsetHeight + 1);
  }

  #layOut() {
    const width = (this.#width = this.#root.clientWidth);
    const columns = Math.max(FEWEST_COLUMNS, Math.floor(width / NARROWEST_TILE));
    this.#side = (width + GAP) / columns - GAP;
    this.photos = this.#groups.flatMap(({ photos }) => photos);
    this.#places = new Map(this.photos.map(({ id }, place) => [id, place]));
    this.#rows = [];
    let [top, from] = [0, 0];
    this.#groups.forEach(({ photos }, group) => {
      const end = from + photos.length;
      const [above, last] = this.#rows.slice(-2);
      const heading = { group, column: 0, span: Math.min(columns, photos.length) };
      // Small groups share a row, or a thing that is seldom seen would have a row for each photo.
      if (above?.headings && end - last.from <= columns) {
        above.headings.push({ ...heading, column: from - last.from });
        last.to = from = end;
        return;
      }
      this.#rows.push({ top, group, from, to: from, headings: [heading] });
      for (top += HEADING; from < end; top += Math.round(this.#side + GAP)) {
        this.#rows.push({ top, group, from, to: (from = Math.min(end, from + columns)) });
      }
    });
    this.#root.style.height = `${top}px`;
    this.#root.style.setProperty("--side", `${this.#side}px`);
  }

  /** The first row that `isPast`, as all later ones must be. */
  #bisect(isPast) {
    let [low, high] = [0, this.#rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isPast(this.#rows[middle])) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  #rowOf(id) {
    return this.#bisect(({ to }) => to > this.#places.get(id));
  }

  #between(top, bottom) {
    const [first, end] = [top, bottom].map((edge) => this.#bisect((row) => row.top > edge));
    return this.#rows.slice(Math.max(0, first - 1), end);
  }

  #photosOf({ from, to }) {
    return this.photos.slice(from, to);
  }

  #inSight() {
    const { top } = this.#root.getBoundingClientRect();
    return { top: this.#bar.offsetHeight - top, bottom: innerHeight - top };
  }

  #draw() {
    if (!this.#root.offsetParent) return;
    const { top, bottom } = this.#inSight();
    const [seen, near] = [this.#between(top, bottom), this.#between(top - AHEAD, bottom + AHEAD)];
    const extent = `${[seen, near].map((rows) => [rows[0]?.top, rows.length])}`;
    if (extent === this.#drawn) return;
    this.#drawn = extent;
    const placed = near.flatMap((row) => this.#photosOf(row).map((photo, column) => ({ photo, column, row })));
    showKeyed(this.#tiles, placed, ({ photo }) => photo.id, ({ photo }) => this.#hooks.create(photo), (tile, { photo, column, row }) => {
      tile.style.translate = `${column * (this.#side + GAP)}px ${row.top}px`;
      Object.assign(tile, { ariaPosInSet: row.from + column + 1, ariaSetSize: this.photos.length });
      this.#hooks.fill(tile, photo);
    });
    const titled = near.flatMap(({ top, headings = [] }) => headings.map((heading) => ({ ...heading, top, title: this.#groups[heading.group].title })));
    showKeyed(this.#headings, titled, ({ title }) => title, () => make("h3"), (heading, { top, column, span, title }) => {
      Object.assign(heading.style, { translate: `${column * (this.#side + GAP)}px ${top}px`, width: `${span * this.#side}px` });
      setText(heading, title);
    });
    const urgent = new Set([...seen, ...near.toReversed()]);
    this.#hooks.onView([...urgent].flatMap((row) => this.#photosOf(row)), seen[0]?.group ?? 0);
  }
}
