// What narrows the list: a period, a language, a name and a source.

import { address, coalesced, get } from "./api.js";
import { el, redraw } from "./dom.js";
import { languageName } from "./languages.js";
import { NO_PERIOD, dayOf, midnight } from "./period.js";
import { NO_CRITERIA, criteria, go, isPassage, isSearching, route } from "./route.js";

const $ = (id) => document.getElementById(id);
const form = $("filters");
const fields = [...form.querySelectorAll("[name]")];
const languages = new Set();
let shown = {};
let lastChange = "";

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target: field }) => {
  if (!field.validity.valid) return; // A date that is half typed.
  const isAgain = field.type === "date" && lastChange === field.name + location.hash; // Each digit is a change.
  go({ ...changesOf(field.name, field.value.trim()), story: "" }, { replace: isAgain });
  lastChange = field.name + location.hash;
};
$("clear").onclick = () => go({ ...NO_CRITERIA, ...NO_PERIOD, story: "" });
$("refine").onclick = () => reveal(form.hidden);

form.elements.source.oninput = coalesced(async () => {
  const q = form.elements.source.value.trim();
  const { sources } = await get([route().stream, "sources"], { q }).catch(() => ({ sources: [] }));
  redraw($("known-sources"), sources, () => sources.map(({ name }) => el("option", { value: name })));
});

function changesOf(name, value) {
  if (name === "day") return { ...NO_CRITERIA, ...NO_PERIOD, lang: route().lang, day: value };
  if (name === "hours") return { ...NO_PERIOD, hours: value };
  if (name in NO_PERIOD) return { day: "", hours: "", [name]: value && midnight(value, name === "until") };
  return { [name]: value };
}

function reveal(isOpen) {
  form.hidden = !isOpen;
  $("refine").ariaExpanded = String(isOpen);
}

/** Leaves alone a field whose part of the address has not changed, as it may be half typed. */
export function showFilters() {
  const now = route();
  offerLanguages([]);
  for (const field of fields.filter(({ name }) => now[name] !== shown[name])) {
    const value = field.type === "date" ? dayOf(now[field.name], field.name === "until") : now[field.name];
    if (field.value !== value) field.value = value;
    if (value) reveal(true);
  }
  shown = now;
  const active = fields.filter(({ name }) => now[name]).length;
  $("refine").textContent = active ? `Filters (${active})` : "Filters";
  $("follow").hidden = !isSearching() || isPassage();
  $("follow").href = address([now.stream, "feed"], isPassage() ? {} : criteria());
}

/** The choice has every language that these stories, or any before them, were seen to have. */
export function offerLanguages(stories) {
  const menu = form.elements.lang;
  for (const code of [route().lang, ...stories.flatMap((story) => Object.keys(story.languages))])
    if (code) languages.add(code);
  const named = [...languages].map((value) => [languageName(value), value]).sort();
  redraw(menu, named, () => [["Any", ""], ...named].map(([text, value]) => el("option", { value }, text)));
  menu.value = route().lang;
}
