// The open story's storyline: its volume over time, and its stories in order.

import { get } from "./api.js";
import { Corrections } from "./corrections.js";
import { el, redraw, svg } from "./dom.js";
import { isEditing, keepPicks, pickBox } from "./editor.js";
import { DAY, calendarDate, calendarDay, count } from "./format.js";
import { href, route } from "./route.js";

const STORIES = 200;
const BARS = 90;
const LONGEST_GAP = 400 * DAY; // no storyline waits so long, so an earlier date is wrong

export class StorylineView {
  #summary = el("summary");
  #stories = el("div");
  node = el("details.storyline", { hidden: "" }, this.#summary, this.#stories);
  #edition = "";
  #timeline = null;
  #corrections;

  /** `reload` asks the page to load the story again. */
  constructor(stream, reload) {
    this.stream = stream;
    this.#corrections = new Corrections(stream, reload, "storyline");
    this.node.append(this.#corrections.node);
    this.node.open = Boolean(route().group);
    this.node.ontoggle = () => this.node.open && reload();
  }

  /** A story that is alone in its storyline shows none, but to an editor. */
  async show(story) {
    const { cluster_id: current, storyline_id: id, storyline, status } = story;
    // A story can get a new headline with no event of its storyline.
    const edition = [id, storyline?.version, story.headline, isEditing()].join();
    if (edition !== this.#edition || (isEditing() && !storyline)) {
      const isWorthAsking = storyline || (id && (status === "closed" || isEditing()));
      this.#timeline = isWorthAsking ? await this.#fetch(id) : null;
      this.#edition = edition;
      keepPicks("storyline", new Set(this.#timeline?.stories.map((one) => one.cluster_id)));
    }
    const timeline = this.#timeline;
    this.node.hidden = !(timeline?.size > 1 || (timeline && isEditing()));
    if (this.node.hidden) return;
    const place = this.node.querySelector("ol")?.scrollTop;
    redraw(this.#summary, [id, timeline.version], () => drawSummary(timeline));
    redraw(this.#stories, [timeline, current, href({})], () => draw(timeline, current));
    this.node.querySelector("ol").scrollTop = place ?? this.#placeOfCurrent();
    if (this.node.open) await this.#corrections.show(story, timeline);
  }

  #placeOfCurrent = () => (this.node.querySelector("[aria-current]")?.offsetTop ?? 0) - 100;

  #fetch(id) {
    return get([this.stream, "storylines", id], { limit: STORIES }).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }
}

function drawSummary({ name, size, articles, edited }) {
  const tally = `${count(size, "story", "stories")}, ${count(articles, "article")}${edited ? " · edited" : ""}`;
  return [el("span.label", "Storyline"), el("bdi", name), el("span", tally)];
}

function draw({ size, volume, stories }, current) {
  const largest = Math.max(...stories.map((story) => story.size));
  return [
    drawVolume(volume),
    el("ol", stories.map((story) => drawStory(story, largest, story.cluster_id === current))),
    stories.length < size && el("p.caveat", `These are ${stories.length} of its largest and latest stories.`),
  ];
}

function drawStory({ cluster_id: story, first_published_at: start, headline, size }, largest, isCurrent) {
  return el(
    "li",
    pickBox({ id: story, title: headline }, [], "storyline"),
    el(
      "a",
      { href: href({ story }), "aria-current": isCurrent && "true" },
      el("time", { datetime: start }, start && calendarDay(start)),
      el("bdi", headline),
      el("meter", { value: size, max: largest, "aria-hidden": "true" }),
      el("span", { title: count(size, "article") }, size.toLocaleString()),
    ),
  );
}

/** A bar is a day, or several in a long storyline. */
function drawVolume(volume) {
  let days = volume.map(({ day, articles }) => [Date.parse(day), articles]);
  days = days.slice(Math.max(days.findLastIndex(([time], i) => i && time - days[i - 1][0] > LONGEST_GAP), 0));
  if (days.length < 2) return null;
  const [[start], [end]] = [days[0], days.at(-1)];
  const width = DAY * Math.ceil((end - start + DAY) / DAY / BARS);
  const bars = new Array(Math.floor((end - start) / width) + 1).fill(0);
  for (const [time, articles] of days) bars[Math.floor((time - start) / width)] += articles;
  const most = Math.max(...bars);
  const bar = (articles, x) =>
    articles > 0 &&
    svg(
      "rect",
      { x: x + 0.1, y: most - articles, width: 0.8, height: articles },
      svg("title", `${calendarDate(start + x * width)}: ${count(articles, "article")}`),
    );
  const label = `Up to ${count(most, "article")} in ${count(width / DAY, "day")}`;
  return el(
    "figure.chart",
    { role: "img", "aria-label": `${label}, from ${calendarDate(start)} to ${calendarDate(end)}` },
    svg("svg.volume", { viewBox: `0 0 ${bars.length} ${most}`, preserveAspectRatio: "none" }, bars.map(bar)),
    el("figcaption", [calendarDate(start), label, calendarDate(end)].map((text) => el("span", text))),
  );
}
