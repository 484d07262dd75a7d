// What narrows the list: a day, a language, a name, a source and a span of dates.

import { address } from "./api.js";
import { el, redraw } from "./dom.js";
import { languageName } from "./languages.js";
import { NO_CRITERIA, criteria, go, isSearching, route } from "./route.js";

const $ = (id) => document.getElementById(id);
const form = $("filters");
const fields = [...form.querySelectorAll("[name]")];
const languages = new Set();
let shown = {};

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target: { name, value } }) => {
  const others = name === "day" ? { ...NO_CRITERIA, lang: route().lang } : name !== "lang" && { day: "" };
  go({ ...others, [name]: value.trim(), story: "" });
};
$("clear").onclick = () => go({ ...NO_CRITERIA, day: "", story: "" });
$("refine").onclick = () => reveal(form.hidden);

function reveal(isOpen) {
  form.hidden = !isOpen;
  $("refine").ariaExpanded = String(isOpen);
}

/** Leaves alone a field whose part of the address has not changed, as it may be half typed. */
export function showFilters() {
  const now = route();
  offerLanguages([]);
  for (const field of fields.filter(({ name }) => now[name] !== shown[name])) {
    field.value = now[field.name];
    if (field.value) reveal(true);
  }
  shown = now;
  const active = fields.filter(({ name }) => now[name]).length;
  $("refine").textContent = active ? `Filters (${active})` : "Filters";
  $("follow").hidden = !isSearching();
  $("follow").href = address([now.stream, "feed"], criteria());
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
