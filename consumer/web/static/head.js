// What stands above a story's timeline: its names, figures, sources and neighbours.

import { el } from "./dom.js";
import { ago, count, noun } from "./format.js";
import { growthChart } from "./growth.js";
import { headlineOf, languageName } from "./languages.js";
import { href, searchFor } from "./route.js";

const NAMED_SOURCES = 8;

/** `moreSources` is a `details` that outlives each redraw, so that it stays open. */
export function drawHead(story, notice, now, moreSources) {
  return [
    notice && el("p.notice", { role: "status" }, notice),
    ...(story.listed || story.size ? drawDetails(story, now, moreSources) : [drawEmptied(story)]),
    drawLinks("Revised after it ended", story.revised, (one) => [one, one.title, "Now in another story"]),
    drawLinks("Overlaps with", story.overlaps, ({ story: other, shared }) => [
      other,
      headlineOf(other).text,
      `${count(shared, "article")} shared`,
    ]),
  ];
}

function drawDetails(story, now, moreSources) {
  const latest = story.growth.at(-1)?.time;
  const figure = (number, name) => el("li", el("b", number.toLocaleString()), noun(number, name));
  const { text, lang } = headlineOf(story);
  return [
    el(
      "p.story-status",
      el("span", { "data-status": story.status }, story.status === "open" ? "Open story" : "Closed"),
      story.routine && el("span", "Routine series"),
      story.edited && el("span", "Edited"),
      latest && el("span", `Latest article ${ago(latest, now)}`),
      story.split_from && el("a", { href: href({ story: story.split_from }) }, "Split from another"),
    ),
    el("h2", { dir: "auto", lang }, text),
    drawChips(story),
    el(
      "div.statistics",
      el(
        "ul",
        figure(story.listed, "article"),
        story.listed_sources > 0 && figure(story.listed_sources, "source"),
      ),
      growthChart(story.growth, now),
    ),
    drawCaveat(story),
    ...drawSources(story, moreSources),
    drawLanguages(story),
  ];
}

const drawEmptied = ({ revised }) =>
  el(
    "div.emptied",
    el("h2", "This story has no articles left"),
    el("p", revised.length ? "They were revised or retracted." : "They were retracted, or have moved to other stories."),
  );

function drawChips({ names, keywords }) {
  const named = names.join(" ").toLowerCase().split(" ");
  const chip = (selector, wanted, text) => el(selector, { href: searchFor(wanted), dir: "auto" }, text);
  return el(
    "p.chips",
    names.map((name) => chip("a.name", { name }, name)),
    keywords.filter((q) => !named.includes(q)).map((q) => chip("a", { q }, q)),
  );
}

function drawCaveat({ inherited, forgotten }) {
  const sentences = [
    inherited > 0 && `It includes ${count(inherited, "older article")} from stories that merged into it.`,
    forgotten > 0 && `${count(forgotten, "more article is", "more articles are")} past the retention period, and no longer kept.`,
  ].filter(Boolean);
  return sentences.length > 0 && el("p.caveat", sentences.join(" "));
}

const drawTally = (address, name, articles) =>
  el("li", el("a", { href: address }, el("bdi", name)), el("b", articles.toLocaleString()));

function drawSources({ all_sources: sources }, more) {
  const tallies = sources.map(({ name, articles }) => drawTally(searchFor({ source: name }), name, articles));
  const rest = tallies.splice(NAMED_SOURCES);
  more.replaceChildren(el("summary", `and ${rest.length.toLocaleString()} more`), el("ul.coverage", rest));
  return [tallies.length > 0 && el("ul.coverage", { "aria-label": "Sources" }, tallies), rest.length > 0 && more];
}

function drawLanguages({ languages }) {
  const counts = Object.entries(languages);
  return (
    counts.length > 1 &&
    el(
      "ul.coverage",
      { "aria-label": "Languages" },
      counts.map(([lang, articles]) => drawTally(href({ lang }), languageName(lang), articles)),
    )
  );
}

/** `describe` gives an item's story, its text and a remark. */
function drawLinks(title, items, describe) {
  const links = items.map(describe).map(([{ cluster_id: story }, text, remark]) =>
    el("li", el("a", { href: href({ story }) }, el("bdi", text), el("span", remark))),
  );
  return links.length > 0 && el("div.overlaps", el("h3", title), el("ul", links));
}
