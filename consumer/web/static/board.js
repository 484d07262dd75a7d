// The ranked list. Rows are kept between updates, so that they can be seen to move.
// They never move under a reader who has scrolled, points at one, or has the keyboard on one.

import { arrange, el, redraw } from "./dom.js";
import { count, present } from "./format.js";
import { href } from "./route.js";
import { Row } from "./row.js";

const $ = (id) => document.getElementById(id);
const [pane, list, empty, offer] = ["board", "stories", "empty", "reorder"].map($);
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const canHover = matchMedia("(hover: hover)");

let rows = new Map();
let latest = null;
let selected = null;
let measuredAt = ""; // the width and the size of text for which the rows' heights were fixed

new ResizeObserver(() => layout() === measuredAt || requestAnimationFrame(() => refresh())).observe(list);
offer.onclick = () => {
  pane.scrollTop = 0;
  refresh({ mayMove: true });
  rows.get(topStory())?.link.focus();
};

const layout = () => `${list.clientWidth} ${getComputedStyle(list).fontSize}`;

/** On a phone, the list is also held while a story covers it. */
export const isHeld = () =>
  pane.scrollTop > 0 ||
  (canHover.matches && list.matches(":hover")) ||
  list.matches(":has(:focus-visible)") ||
  getComputedStyle(list).visibility === "hidden";
const focused = () => [...rows.keys()].find((id) => rows.get(id).link === document.activeElement);

/** The stories that stay in the list, whether or not its query still finds them. */
export const kept = () =>
  [...rows.keys()].filter((id) => isHeld() || id === selected || id === focused());

export function noteMerge(survivor) {
  if (rows.has(survivor)) rows.get(survivor).mergedAt = Date.now();
}

/** Call it when the query changes. */
export function forget() {
  rows = new Map();
  latest = null;
  offer.hidden = true;
  pane.scrollTop = 0;
}

export function showStories({ stories, dropped, time }) {
  latest = { stories, dropped, time };
  list.ariaBusy = "false";
  refresh();
}

/** Draws the latest answer again: badges fade, and the reader may no longer be holding the rows still. */
export function refresh({ mayMove = false } = {}) {
  if (!latest) return;
  const { stories, dropped } = latest;
  const now = present(latest.time);
  const isStill = rows.size > 0 && !mayMove && isHeld();
  const survivor = dropped.get(focused())?.into;
  const tops = new Map([...rows.values()].map(({ node }) => [node, node.offsetTop]));
  fixHeights(isStill);

  const ids = isStill ? heldOrder(stories) : freshOrder(stories, dropped);
  offer.hidden = !isStill || [...stories.keys()].every((id, i) => id === ids[i]);
  const unseen = [...stories.keys()].filter((id) => !ids.includes(id)).length;
  offer.textContent = `↑ ${unseen ? count(unseen, "more story", "more stories") : "New order"}`;
  rows = new Map(ids.map((id) => [id, rows.get(id) ?? new Row(stories.get(id))]));
  ids.forEach((id, index) => {
    const story = stories.get(id) ?? dropped.get(id);
    rows.get(id).rank = isStill || stories.has(id) ? index + 1 : "";
    if (story) rows.get(id).update(story, now);
  });
  arrange(list, [...rows.values()].map((row) => row.node));
  if (isStill) cutAtWholeLines();
  else rows.get(survivor)?.link.focus({ preventScroll: true });
  if (rows.size) empty.hidden = true;
  select(selected);
  if (tops.size && !isStill && !reducedMotion.matches) for (const { node } of rows.values()) slide(node, tops.get(node));
}

/** A held row keeps its height whatever it comes to show, until the window or the text is resized. */
function fixHeights(isStill) {
  const nodes = [...rows.values()].map(({ node }) => node);
  if (!isStill || layout() !== measuredAt)
    for (const node of nodes) node.style.height = node.querySelector("h2").style.webkitLineClamp = "";
  measuredAt = layout();
  const heights = isStill ? nodes.map((node) => node.getBoundingClientRect().height) : [];
  heights.forEach((height, place) => (nodes[place].style.height = `${height}px`));
}

function cutAtWholeLines() {
  const cut = [...list.querySelectorAll("h2")].filter((one) => one.scrollHeight > one.clientHeight + 2);
  const lines = cut.map((one) => Math.floor((one.clientHeight + 1) / parseFloat(getComputedStyle(one).lineHeight)));
  cut.forEach((one, place) => (one.style.webkitLineClamp = Math.max(lines[place], 1)));
}

/** The rows as they stand, and after them the stories that rank further down than they reach. */
const heldOrder = (stories) => [...new Set([...rows.keys(), ...[...stories.keys()].slice(rows.size)])];

/** A story that is being read stays after it has dropped out, unless it has merged into another. */
function freshOrder(stories, dropped) {
  const isStaying = (id) => dropped.has(id) && !dropped.get(id).into;
  return [...stories.keys(), ...kept().filter(isStaying)];
}

export function showEmpty(title, ...advice) {
  if (rows.size) return;
  list.replaceChildren();
  list.ariaBusy = "false";
  redraw(empty, [title, advice.map((part) => part.href ?? part)], () => [el("h2", title), el("p", advice)]);
  empty.hidden = false;
}

export const topStory = () => rows.keys().next().value;

export function select(id) {
  selected = id;
  for (const [rowId, { link }] of rows) {
    link.ariaCurrent = rowId === id ? "true" : null;
    link.href = href({ story: rowId });
  }
}

/** Focuses the row `step` places from the current one, and returns its id. */
export function focusRow(step) {
  const ids = [...rows.keys()];
  const id = ids[Math.min(Math.max(ids.indexOf(focused() ?? selected) + step, 0), ids.length - 1)];
  rows.get(id)?.link.focus();
  return id;
}

function slide(node, from) {
  if (from === node.offsetTop) return;
  const start =
    from === undefined ? { opacity: 0 } : { transform: `translateY(${from - node.offsetTop}px)` };
  node.animate([start, {}], { duration: 450, easing: "cubic-bezier(.2, .7, .2, 1)" });
}
