// What the reader is looking at lives in the address, so that it can be shared and gone back to.

export const NO_CRITERIA = { q: "", name: "", source: "", lang: "", since: "", until: "" };

const given = (values) => Object.entries(values).filter(([, value]) => value);

export function route() {
  const inAddress = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { stream: "", order: "", group: "", day: "", ...NO_CRITERIA, story: "", ...inAddress };
}

/** Those that are set, as the API takes them. */
export function criteria() {
  return Object.fromEntries(given(route()).filter(([name]) => name in NO_CRITERIA));
}

/** A language alone only narrows the ranking. */
export const isSearching = () => Object.keys(criteria()).some((name) => name !== "lang");

export const href = (changes) => `#${new URLSearchParams(given({ ...route(), ...changes }))}`;

/** The address of a new search. */
export const searchFor = (wanted) => href({ ...NO_CRITERIA, day: "", story: "", ...wanted });

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  dispatchEvent(new Event("hashchange"));
}
