// The open story: loads it, and keeps its head and its timeline up to date.

import { get } from "./api.js";
import { Corrections } from "./corrections.js";
import { el, redraw } from "./dom.js";
import { keepPicks } from "./editor.js";
import { drawHead } from "./head.js";
import { hasPeriod } from "./period.js";
import { criteria, href, isPassage, isSearching, route } from "./route.js";
import { StorylineView } from "./storyline.js";
import { Timeline } from "./timeline.js";

const pane = document.getElementById("story");
const PAGE = 100;
const LARGEST_PAGE = 500;
const SPARE_REQUESTS = 10; // a page of matches may be short, or empty

export class StoryView {
  #wanted = PAGE;
  #listed = null;
  #loaded = "";
  #notice = null;
  #back = el("a.back", { href: href({ story: "" }) }, "← All stories");
  #head = el("div.story-head");
  #more = el("button.more", { hidden: "" }, "Show earlier articles");
  #moreSources = el("details.more-sources");
  #onlyMatching = el("input", { type: "checkbox" });
  #filter = el("label.only-matching", this.#onlyMatching, "Only the articles that match");
  #storyline;
  #timeline;
  #corrections;
  #body;

  /** `reload` asks the page to call `load` again. */
  constructor(stream, id, reload) {
    this.stream = stream;
    this.id = id;
    this.#storyline = new StorylineView(stream, reload);
    this.#timeline = new Timeline(stream);
    this.#corrections = new Corrections(stream, reload);
    this.#body = el("div", { hidden: "" }, el("h3", "Timeline"), this.#filter, this.#timeline.node, this.#more);
    this.#onlyMatching.onchange = reload;
    this.#more.onclick = () => {
      this.#wanted += PAGE;
      reload();
    };
    const hadFocus = pane.contains(document.activeElement);
    pane.replaceChildren(el("article", this.#back, this.#head, this.#storyline.node, this.#corrections.node, this.#body));
    pane.ariaBusy = "true";
    pane.scrollTop = 0;
    if (hadFocus) pane.focus();
  }

  static clear() {
    pane.replaceChildren();
    pane.ariaBusy = "false";
  }

  /** Brings the view up to date. After a merge, `id` is the survivor's. */
  async load(now) {
    this.#back.href = href({ story: "" });
    try {
      await this.#show(await get([this.stream, "stories", this.id]), now);
    } catch (error) {
      if (error.status === 422 && this.#onlyMatching.checked) return this.#onlyMatching.click(); // The list says why.
      if (error.status !== 404) throw error;
      this.#loaded = "";
      this.#body.hidden = this.#storyline.node.hidden = true;
      this.#timeline.clear();
      this.#corrections.hide();
      redraw(this.#head, null, () =>
        el("div.empty", el("h2", "This story is gone"), el("p", "It ended too long ago, or never was.")),
      );
    }
    if (this.#head.isConnected) pane.ariaBusy = "false";
  }

  async #show(story, now) {
    if (story.cluster_id !== this.id) {
      this.#notice = "The story that you opened has merged into this one, or was restored as it.";
      this.id = story.cluster_id;
    }
    // New articles must not push the one being read off the end.
    if (pane.scrollTop) this.#wanted += Math.max(story.listed - (this.#listed ?? Infinity), 0);
    this.#listed = story.listed;
    this.#filter.hidden = isPassage() || !(isSearching() || hasPeriod(route()));
    const wanted = this.#onlyMatching.checked && !this.#filter.hidden ? criteria(now) : null;
    const edition = JSON.stringify([this.id, story.version, story.listed, this.#wanted, wanted, story.overlaps]);
    if (edition !== this.#loaded) {
      const loaded = await this.#articles(wanted);
      if (!loaded.next && document.activeElement === this.#more) pane.focus({ preventScroll: true });
      this.#more.hidden = !loaded.next;
      this.#body.hidden = !story.listed;
      keepPicks("story", new Set([...loaded.articles, ...loaded.originals].map(({ id }) => id)));
      await this.#timeline.show(story, loaded);
      // Redis may have changed, or been emptied, between the two questions.
      if (wanted || loaded.next || loaded.articles.length === story.listed) this.#loaded = edition;
    }
    const minute = Math.floor(now / 60_000);
    redraw(this.#head, [story, minute, href({})], () => drawHead(story, this.#notice, now, this.#moreSources));
    await this.#corrections.show(story);
    await this.#storyline.show(story);
  }

  /** `wanted` are the criteria, if only the articles that meet them are to be shown. */
  async #articles(wanted) {
    const [articles, originals, shared] = [[], [], new Map()];
    let [next, requests] = ["", this.#wanted / PAGE + SPARE_REQUESTS];
    while (next !== null && articles.length < this.#wanted && requests-- > 0) {
      const limit = Math.min(this.#wanted - articles.length, LARGEST_PAGE);
      const page = await get([this.stream, "stories", this.id, "articles"], { ...wanted, limit, cursor: next });
      articles.push(...page.articles);
      originals.push(...page.originals);
      for (const [id, stories] of Object.entries(page.shared)) shared.set(id, stories);
      next = page.next;
    }
    return { articles, originals, shared, next, isFiltered: Boolean(wanted) };
  }
}
