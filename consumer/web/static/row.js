// One story in the list.

import { el, redraw } from "./dom.js";
import { ago, count, fadedBreaking, noun } from "./format.js";
import { sparkline } from "./growth.js";
import { headlineOf } from "./languages.js";

const BADGE_LIFE = 12_000;
const BREAKING = 3; // independent sources gained in about the last hour
const ENDINGS = { merged: "Merged", closed: "Closed" };

const isFresh = (time) => Date.now() - time < BADGE_LIFE;

const isBreaking = ({ breaking, routine, asOf }, now) => !routine && fadedBreaking(breaking, asOf, now) >= BREAKING;

/** A story as it was in a period, without what only later articles would show. */
function asOfThen({ period, ...story }) {
  const later = { headlines: {}, keywords: [], names: [], top_sources: [], growth: [], storyline: null, breaking: 0, status: "open" };
  return { ...story, ...later, headline: period.headline, listed: period.articles, listed_sources: period.sources };
}

export class Row {
  link = el("a.row");
  rank = 0;
  mergedAt = 0;
  #bornAt;
  #size;
  #gained = 0;
  #grewAt = 0;

  constructor(story) {
    this.node = el("li", { "data-story": story.cluster_id }, this.link);
    this.#bornAt = story.isNew ? Date.now() : 0;
    this.#size = story.period?.articles ?? story.listed;
  }

  update(whole, now) {
    const story = whole.period ? asOfThen(whole) : whole;
    if (story.listed > this.#size) {
      this.#gained = (isFresh(this.#grewAt) ? this.#gained : 0) + story.listed - this.#size;
      this.#grewAt = Date.now();
    }
    this.#size = story.listed;
    const ending = ENDINGS[story.status];
    const news = isFresh(this.mergedAt) ? "Merged" : isFresh(this.#bornAt) && "New";
    const badge = !ending && (news || (isBreaking(story, now) && "Breaking"));
    const gain = isFresh(this.#grewAt) && `+${this.#gained.toLocaleString()}`;
    const age = story.growth.length ? ago(story.growth.at(-1).time, now) : "";
    const { text, lang } = headlineOf(story);
    const likeness = story.similarity && `${Math.round(100 * story.similarity)}% like your text`;
    const match = likeness || (story.match?.title.includes(text) ? null : story.match?.title);
    const topics = (story.names.length > 1 ? story.names : story.keywords).slice(0, 5);
    const shown = [story.version, story.listed, story.listed_sources, this.rank, ending, badge, gain, age, text, match];
    redraw(this.link, [shown, topics, story.top_sources, story.storyline], () => [
      el("span.rank", this.rank),
      el(
        "div.words",
        story.storyline && storylineLine(story.storyline),
        el("h2", { dir: "auto", lang }, text),
        el("p.keywords", match ? el("bdi.match", match) : topics.map((word) => el("bdi", word))),
        el(
          "p.byline",
          badge && el("span.badge", badge),
          story.routine && el("span.badge.routine", "Routine"),
          ending && el("span.tag", ending),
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
          el("b.size", story.listed.toLocaleString()),
          ` ${noun(story.listed, "article")}`,
        ),
      ),
    ]);
  }
}

const storylineLine = ({ name, size }) =>
  el("p.row-storyline", el("bdi", name), el("span", count(size, "story", "stories")));

function sourceLine({ top_sources: top, listed_sources: sources }) {
  const named = top.slice(0, 2).map(({ name }) => name);
  const others = sources - named.length;
  if (!named.length) return sources > 0 && el("span.named", count(sources, "source"));
  return el(
    "span.sources",
    el("bdi.named", named.join(", ")),
    others > 0 && el("span.others", `+${count(others, "source")}`),
  );
}
