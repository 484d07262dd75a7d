// What the reader is looking at lives in the address, so that it can be shared and gone back to.

import { NO_PERIOD, bounds } from "./period.js";

export const NO_CRITERIA = { q: "", name: "", source: "", lang: "" };

const PASSAGE_WORDS = 15;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

const given = (values) => Object.entries(values).filter(([, value]) => value);

export function route() {
  const inAddress = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { stream: "", order: "", group: "", ...NO_PERIOD, ...NO_CRITERIA, story: "", ...inAddress };
}

/** Those that are set, as the API takes them. The last hours count only if `now` is given. */
export function criteria(now) {
  const view = { ...route(), ...(!now && { hours: "" }) };
  return { ...Object.fromEntries(given(view).filter(([name]) => name in NO_CRITERIA)), ...bounds(view, now) };
}

/** A language or a period alone only narrows the ranking. */
export const isSearching = () => Boolean(route().q || route().name || route().source);

/** Whether the search box holds prose to find a story for, and not a query. */
export function isPassage() {
  const start = route().q.slice(0, 1000);
  const words = [...segmenter.segment(start)].filter((one) => one.isWordLike).length;
  const operators = start.match(/\b(OR|AND|NOT)\b|\s-\S/g) ?? [];
  return words >= PASSAGE_WORDS && 5 * operators.length < words;
}

export const href = (changes) => `#${new URLSearchParams(given({ ...route(), ...changes }))}`;

/** The address of a new search. */
export const searchFor = (wanted) => href({ ...NO_CRITERIA, ...NO_PERIOD, story: "", ...wanted });

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  dispatchEvent(new Event("hashchange"));
}
