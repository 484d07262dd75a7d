// The period that the address asks for. Days are the reader's own, and the API is given times.

import { HOUR, MINUTE, count, datedMoment, day as dayName } from "./format.js";

export const NO_PERIOD = { hours: "", day: "", since: "", until: "" };

const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text);

export const hasPeriod = (view) => Object.keys(NO_PERIOD).some((name) => view[name]);

/** When a day begins, or one `later` days after it. What is no day is left for the server to refuse. */
export function midnight(day, later = 0) {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + later);
  return time.toJSON()?.replace(".000", "") ?? day;
}

/** The day for a date field. A period ends just before its `until`. */
export function dayOf(bound, isEnd) {
  const time = new Date(Date.parse(bound) - isEnd);
  if (isDay(bound) || !time.toJSON()) return bound;
  return new Date(time - time.getTimezoneOffset() * MINUTE).toJSON().slice(0, 10);
}

/** `since` and `until`, where given. The last hours end `now`. */
export function bounds({ hours, day, since, until }, now) {
  if (hours) return { since: new Date(now - (now % MINUTE) - hours * HOUR).toJSON() ?? hours };
  if (day) return { since: midnight(day), until: midnight(day, 1) };
  return { ...(since && { since }), ...(until && { until }) };
}

export const isBackwards = ({ since, until }) => dayOf(since, false) > dayOf(until, true) && Boolean(until);

export function periodName({ hours, day, since, until }) {
  if (hours) return `of the last ${hours === "1" ? "hour" : count(Number(hours), "hour")}`;
  if (day) return `of ${dayName(midnight(day))}`;
  const shown = (bound) => (isDay(bound) ? bound : datedMoment(bound));
  return [since && `from ${shown(since)}`, until && `to ${shown(until)}`].filter(Boolean).join(" ");
}
