// The ranked list. Rows are kept between updates, so that they can be seen to move.

import { arrange, el, redraw } from "./dom.js";
import { ago, count, noun } from "./format.js";
import { sparkline } from "./growth.js";
import { href } from "./route.js";

const list = document.getElementById("stories");
const empty = document.getElementById("empty");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const BADGE_LIFE = 12_000;
const AIMING = 1200;

let rows = new Map();
let shownView = null;
let selected = null;
let pointerMovedAt = -Infinity;
const mergedAt = new Map();

list.addEventListener("pointermove", (event) => {
  if (event.movementX || event.movementY) pointerMovedAt = performance.now();
});

/** Rows must not slide away from under a pointer that is about to click. */
export const isBeingAimedAt = () => performance.now() - pointerMovedAt < AIMING;

export function noteMerge(survivor) {
  for (const [id, time] of mergedAt) if (Date.now() - time > BADGE_LIFE) mergedAt.delete(id);
  mergedAt.set(survivor, Date.now());
}

/** `view` names the question that was asked: only a change within one view is news. */
export function showStories(stories, view, now) {
  const moving = view === shownView;
  const tops = new Map([...list.children].map((node) => [node, node.offsetTop]));
  const before = moving ? rows : new Map();
  shownView = view;
  rows = new Map(
    stories.map((story, index) => {
      const row = before.get(story.cluster_id) ?? newRow(story, moving);
      updateRow(row, story, index + 1, now);
      return [story.cluster_id, row];
    }),
  );
  arrange(list, [...rows.values()].map((row) => row.node));
  list.ariaBusy = "false";
  empty.hidden = true;
  select(selected);
  if (moving && !calm.matches) for (const { node } of rows.values()) slide(node, tops.get(node));
}

export function showEmpty(title, ...advice) {
  rows = new Map();
  list.replaceChildren();
  list.ariaBusy = "false";
  redraw(empty, title, () => [el("h2", title), el("p", advice)]);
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
  const current = ids.find((id) => rows.get(id).link === document.activeElement) ?? selected;
  const id = ids[Math.min(Math.max(ids.indexOf(current) + step, 0), ids.length - 1)];
  rows.get(id)?.link.focus();
  return id;
}

function newRow(story, isNews) {
  const link = el("a.row");
  const node = el("li", { "data-story": story.cluster_id }, link);
  return { node, link, size: story.size, gained: 0, grewAt: 0, bornAt: isNews ? Date.now() : 0 };
}

function updateRow(row, story, rank, now) {
  const isFresh = (time) => Date.now() - time < BADGE_LIFE;
  if (story.size > row.size) {
    row.gained = (isFresh(row.grewAt) ? row.gained : 0) + story.size - row.size;
    row.grewAt = Date.now();
  }
  row.size = story.size;
  const badge = isFresh(mergedAt.get(story.cluster_id)) ? "Merged" : isFresh(row.bornAt) && "New";
  const gain = isFresh(row.grewAt) && `+${row.gained.toLocaleString()}`;
  const age = story.growth.length ? ago(story.growth.at(-1).time, now) : "";
  redraw(row.link, [story.version, rank, badge, gain, age], () => [
    el("span.rank", rank),
    el(
      "div.words",
      el("h2", { dir: "auto" }, story.headline),
      el("p.keywords", story.keywords.slice(0, 5).map((word) => el("bdi", word))),
      el(
        "p.byline",
        badge && el("span.badge", badge),
        story.routine && el("span.badge.routine", "Routine"),
        sourceLine(story),
        el("span.age", age),
      ),
    ),
    el(
      "div.figures",
      sparkline(story.growth, now),
      el(
        "p",
        gain && el("span.gain", gain),
        el("b.size", story.size.toLocaleString()),
        ` ${noun(story.size, "article")}`,
      ),
    ),
  ]);
}

function sourceLine({ top_sources: top, sources }) {
  const named = top.slice(0, 2).map(({ name }) => name);
  const others = sources - named.length;
  if (!named.length) return null;
  return el(
    "span.sources",
    el("bdi.named", named.join(", ")),
    others > 0 && el("span.others", `+${count(others, "source")}`),
  );
}

function slide(node, from) {
  if (from === node.offsetTop) return;
  const start =
    from === undefined ? { opacity: 0 } : { transform: `translateY(${from - node.offsetTop}px)` };
  node.animate([start, {}], { duration: 450, easing: "cubic-bezier(.2, .7, .2, 1)" });
}
