// The open story: its figures, the stories that it overlaps, and its timeline.

import { get } from "./api.js";
import { el, redraw } from "./dom.js";
import { ago, count, noun } from "./format.js";
import { growthChart } from "./growth.js";
import { href } from "./route.js";
import { Timeline } from "./timeline.js";

const pane = document.getElementById("story");
const PAGE = 100;
const NAMED_SOURCES = 8;

export class StoryView {
  #wanted = PAGE;
  #loaded = "";
  #notice = null;
  #head = el("div.story-head");
  #more = el("button.more", { hidden: "" }, "Show earlier articles");
  #timeline;
  #body;

  /** `reload` asks the page to call `load` again. */
  constructor(stream, id, reload) {
    this.stream = stream;
    this.id = id;
    this.#timeline = new Timeline(stream);
    this.#body = el("div", { hidden: "" }, el("h3", "Timeline"), this.#timeline.node, this.#more);
    this.#more.onclick = () => {
      this.#wanted += PAGE;
      reload();
    };
    const back = el("a.back", { href: href({ story: "" }) }, "← All stories");
    pane.replaceChildren(el("article", back, this.#head, this.#body));
    pane.ariaBusy = "true";
    pane.scrollTop = 0;
  }

  static clear() {
    pane.replaceChildren();
    pane.ariaBusy = "false";
  }

  /** Brings the view up to date. After a merge, `id` is the survivor's. */
  async load(now) {
    try {
      await this.#show(await get([this.stream, "stories", this.id]), now);
    } catch (error) {
      if (error.status !== 404) throw error;
      this.#body.hidden = true;
      redraw(this.#head, null, () =>
        el("div.empty", el("h2", "This story is gone"), el("p", "It ended too long ago, or never was.")),
      );
    }
    if (this.#head.isConnected) pane.ariaBusy = "false";
  }

  async #show(story, now) {
    if (story.cluster_id !== this.id) {
      this.#notice = "The story that you opened has merged into this one.";
      this.#timeline.node.replaceWith((this.#timeline = new Timeline(this.stream)).node);
      this.id = story.cluster_id;
    }
    const edition = `${this.id} ${story.version} ${this.#wanted}`;
    if (edition !== this.#loaded) {
      const { articles, next } = await this.#articles();
      this.#timeline.show(story, articles);
      this.#more.hidden = !next;
      this.#body.hidden = !articles.length;
      this.#loaded = edition;
    }
    const minute = Math.floor(now / 60_000);
    redraw(this.#head, [story, minute, href({})], () => drawHead(story, this.#notice, now));
  }

  async #articles() {
    const articles = [];
    let next = null;
    do {
      const query = { limit: PAGE, ...(next && { cursor: next }) };
      const page = await get([this.stream, "stories", this.id, "articles"], query);
      articles.push(...page.articles);
      next = page.next;
    } while (next && articles.length < this.#wanted);
    return { articles, next };
  }
}

function drawHead(story, notice, now) {
  const latest = story.growth.at(-1)?.time;
  const figure = (number, name) => el("li", el("b", number.toLocaleString()), noun(number, name));
  return [
    notice && el("p.notice", { role: "status" }, notice),
    el(
      "p.kicker",
      el("span", { "data-status": story.status }, story.status === "open" ? "Open story" : "Closed"),
      story.routine && el("span", "Routine series"),
      latest && el("span", `Latest article ${ago(latest, now)}`),
      story.split_from && el("a", { href: href({ story: story.split_from }) }, "Split from another"),
    ),
    el("h2", { dir: "auto" }, story.headline),
    el("p.chips", story.keywords.map((q) => el("a", { href: href({ q, story: "" }), dir: "auto" }, q))),
    el(
      "div.vitals",
      el("ul", figure(story.size, "article"), story.sources > 0 && figure(story.sources, "source")),
      growthChart(story.growth, now),
    ),
    story.top_sources.length > 1 && drawSources(story),
    story.overlaps.length > 0 &&
      el("div.overlaps", el("h3", "Overlaps with"), el("ul", story.overlaps.map(drawOverlap))),
  ];
}

function drawSources({ top_sources: top, sources }) {
  const named = top.slice(0, NAMED_SOURCES);
  return el(
    "ul.coverage",
    { "aria-label": "Sources" },
    named.map(({ name, articles }) => el("li", el("bdi", name), el("b", articles))),
    sources > named.length && el("li", `and ${(sources - named.length).toLocaleString()} more`),
  );
}

const drawOverlap = ({ story, shared }) =>
  el(
    "li",
    el(
      "a",
      { href: href({ story: story.cluster_id }) },
      el("bdi", story.headline),
      el("span", `${count(shared, "article")} shared`),
    ),
  );
