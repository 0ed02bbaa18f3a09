// Times as people say them, in the browser's own zone.

const DAY_MILLISECONDS = 864e5;
const UNITS = [["day", DAY_MILLISECONDS], ["hour", 36e5], ["minute", 6e4]];
const relative = new Intl.RelativeTimeFormat("en");

/** The midnight that begins that time's day, or one so many days later. Not every day has 24 hours. */
export function midnight(time, later = 0) {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + later);
}

export function dayOf(time) {
  const daysAgo = Math.round((midnight(Date.now()) - midnight(time)) / DAY_MILLISECONDS);
  return ["today", "yesterday"][daysAgo] ?? new Date(time).toLocaleDateString([], { dateStyle: "medium" });
}

export const hourOf = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" }).replaceAll(" ", "\u00a0");

/** With its day, unless that is the day of `context`. */
export const when = (time, context = Date.now()) => (+midnight(time) === +midnight(context) ? hourOf(time) : `${dayOf(time)} ${hourOf(time)}`);

export function ago(time) {
  const elapsed = Date.now() - new Date(time);
  const [unit, length] = UNITS.find(([, length]) => elapsed >= length) ?? [];
  return unit ? relative.format(-Math.floor(elapsed / length), unit) : "just now";
}

export const dateOf = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const months = new Intl.DateTimeFormat([], { month: "long", year: "numeric", timeZone: "UTC" });

/** From such as 2024-05. */
export const monthOf = (month) => months.format(new Date(month));

/** A place in a video. */
export const minutes = (seconds) => `${Math.floor(seconds / 60)}:${`${Math.floor(seconds % 60)}`.padStart(2, "0")}`;
