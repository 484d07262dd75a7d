// The page header's controls and the keyboard.

import { focusRow } from "./board.js";
import { NO_PERIOD, hasPeriod } from "./period.js";
import { NO_CRITERIA, go, isSearching, route } from "./route.js";
import { toggleTheme } from "./theme.js";

const $ = (id) => document.getElementById(id);
const orders = [...$("orders").children];

/** Matches where the list and the story have room side by side. */
export const wide = matchMedia("(min-width: 900px)");

export const chosenOrder = () =>
  (orders.find((button) => button.value === route().order) ?? orders[0]).value;

let shownQuery = "";

export function showControls() {
  const { q, story } = route();
  // Words that are still being typed are not in the address yet.
  if (q !== shownQuery && $("search").value.trim() !== q) $("search").value = q;
  shownQuery = q;
  const pressed = isSearching() && chosenOrder() !== "recency" ? orders[0].value : chosenOrder();
  for (const button of orders) {
    button.ariaPressed = String((isSearching() || !hasPeriod(route())) && button.value === pressed);
    button.hidden = isSearching() && !("search" in button.dataset);
  }
  $("group").ariaPressed = String(Boolean(route().group));
  document.body.classList.toggle("reading", Boolean(story));
}

let typing;
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 180);
};

/** Returns whether the words were new. */
function search() {
  clearTimeout(typing);
  const q = $("search").value.trim();
  const isNew = q !== route().q;
  if (isNew) go({ q, day: "", story: "" }, { replace: !!route().q });
  return isNew;
}

$("stream").onchange = () => go({ stream: $("stream").value, story: "" });
$("group").onclick = () => go({ group: route().group ? "" : "storyline", story: "" });
$("theme").onclick = toggleTheme;
$("help").onclick = () => $("keys").showModal();
for (const button of orders)
  button.onclick = () => {
    const leaving = button.hidden && { ...NO_CRITERIA, lang: route().lang };
    go({ order: button.value, story: "", ...leaving, ...((leaving || !isSearching()) && NO_PERIOD) });
  };

// A second activation of the open story's row moves on into the story.
$("stories").onclick = ({ target }) => {
  if (target.closest("[aria-current]")) $("story").focus();
};

function step(places) {
  const story = focusRow(places);
  if (story && (wide.matches || route().story)) go({ story }, { replace: true });
}

function escape() {
  if (route().story && !wide.matches) go({ story: "" });
  else if (!$("story").contains(document.activeElement)) {
    $("search").value = "";
    search();
  }
  focusRow(0);
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  "/": () => $("search").select(),
  "?": () => $("help").click(),
  s: () => $("group").click(),
  p: () => $("pause").click(),
  Escape: escape,
  ...Object.fromEntries(orders.map((button, index) => [index + 1, () => button.click()])),
};
const KEYS_IN_LIST = { ...KEYS, ArrowDown: KEYS.j, ArrowUp: KEYS.k };
const KEYS_IN_SEARCH = { Escape: escape, Enter: () => search() || step(0) };

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const { target } = event;
  if (target.matches("input:not(#search), select")) return;
  const keys = target === $("search") ? KEYS_IN_SEARCH : target.closest("#stories") ? KEYS_IN_LIST : KEYS;
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});
