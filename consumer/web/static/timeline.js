// A story's articles by day, newest first, with reprints folded under their originals.

import { arrange, el, outboundLink, redraw } from "./dom.js";
import { pickBox } from "./editor.js";
import { clock, count, day, moment } from "./format.js";
import { headlineOf } from "./languages.js";
import { href } from "./route.js";
import { Why } from "./why.js";

const isDated = (article) => article.published_at && !article.undated;

export class Timeline {
  node = el("ol.timeline");
  #stream;
  #items = new Map();

  constructor(stream) {
    this.#stream = stream;
  }

  clear() {
    this.#items = new Map();
    this.node.replaceChildren();
  }

  /** Settles once every open explanation has been asked for again. */
  show(story, loaded) {
    const items = new Map();
    const addGap = () => {
      const item = this.#items.get("gap") ?? { node: el("li.gap") };
      item.node.textContent = gapText(story, loaded);
      items.set("gap", item);
    };
    const othersOf = ({ id }) =>
      story.overlaps.map((one) => one.story).filter((one) => loaded.shared.get(id)?.includes(one.cluster_id));
    let lastDay;
    for (const family of foldReprints(loaded)) {
      const { article } = family;
      if (family.isBeyond && !items.has("gap")) {
        addGap();
        lastDay = null;
      }
      const date = isDated(article) ? day(article.published_at) : "Undated";
      if (date !== lastDay) {
        const key = items.has(date) ? `${date} ${article.id}` : date;
        items.set(key, this.#items.get(key) ?? { node: el("li.day", date) });
      }
      lastDay = date;
      const key = `article ${article.id}`;
      const item = this.#items.get(key) ?? this.#newItem(article.id);
      const [isLead, others] = [article.id === story.lead && story.listed > 1, othersOf(article)];
      Object.assign(item, { story: story.cluster_id, reprints: family.reprints });
      redraw(item.node, [family, isLead, others.map((one) => [one.cluster_id, one.headline]), others.length && href({})], () => {
        this.#drawReprints(item);
        return draw(item, family, isLead, others);
      });
      items.set(key, item);
    }
    if ((loaded.next || !items.size) && !items.has("gap")) addGap();
    this.#items = items;
    arrange(this.node, [...items.values()].map((item) => item.node));
    const whys = [...items.values()].flatMap(({ why, whys }) => (why ? [why, ...whys.values()] : []));
    return Promise.all(whys.map((why) => why.follow(story.cluster_id)));
  }

  /** The parts that a reader opens outlive every redraw. */
  #newItem(id) {
    const fold = el("details.reprints", { ontoggle: () => this.#drawReprints(item) }, el("summary"), el("ul"));
    const item = { node: el("li.article"), fold, why: new Why(this.#stream, id), whys: new Map() };
    return item;
  }

  /** Only while they are unfolded, as there may be hundreds. */
  #drawReprints(item) {
    const shown = item.fold.open ? item.reprints : [];
    item.whys = new Map(shown.map(({ id }) => [id, item.whys.get(id) ?? new Why(this.#stream, id, item.story)]));
    item.fold.lastChild.replaceChildren(...shown.map((copy) => drawReprint(copy, item.whys.get(copy.id))));
  }
}

function gapText({ listed }, { articles, next, isFiltered }) {
  if (isFiltered) return next ? "Earlier articles have not been searched yet." : "No article here matches.";
  return `${count(Math.max(listed - articles.length, 1), "earlier article is", "earlier articles are")} not shown yet.`;
}

/** Each original once, in its own place. If the story lacks it, the oldest copy stands in. */
function foldReprints({ articles, originals, next }) {
  const reached = new Set(articles.map(({ id }) => id));
  const early = originals.sort((a, b) => new Date(b.published_at) - new Date(a.published_at));
  const known = new Map([...articles, ...early].map((article) => [article.id, article]));
  const rootOf = (id, hops = 0) => {
    const original = known.get(id)?.reprint_of;
    return original == null || hops > known.size ? id : rootOf(original, hops + 1);
  };
  const folded = new Map();
  for (const [id, members] of Map.groupBy(known.values(), (article) => rootOf(article.id))) {
    const article = known.get(id) ?? members.at(-1);
    const reprints = members.filter((member) => member !== article);
    folded.set(article, { article, reprints, isWhole: !next || reached.has(id), isBeyond: Boolean(next) && !reached.has(article.id) });
  }
  return [...known.values()].flatMap((article) => folded.get(article) ?? []);
}

function draw({ fold, why }, { article, reprints, isWhole }, isLead, others) {
  fold.firstChild.textContent = `${count(reprints.length, "reprint")}${isWhole ? "" : " so far"}`;
  const time = article.published_at;
  return [
    isDated(article) ? el("time", { datetime: time }, clock(time)) : el("span"),
    el(
      "div.entry",
      pickBox(article, reprints),
      el("h4", { dir: "auto", lang: article.lang }, outboundLink(article.url, article.title)),
      el(
        "p.byline",
        article.source && el("bdi.named", article.source),
        isLead && el("span.tag", { title: "The most representative article" }, "Lead"),
        !article.primary && el("span.tag", "Mainly in another story"),
        article.reprint_of != null && el("span.tag", "Reprint"),
        why.button,
      ),
      ...others.map((other) => el("p.also", "Also in ", el("a", { href: href({ story: other.cluster_id }) }, el("bdi", headlineOf(other).text)))),
      article.extra && el("dl.extra", Object.entries(article.extra).map(drawOwnField)),
      why.node,
      reprints.length > 0 && fold,
    ),
  ];
}

function drawOwnField([name, value]) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return el("div", el("dt", el("bdi", name)), el("dd", el("bdi", outboundLink(text, text))));
}

const drawReprint = (copy, why) =>
  el(
    "li",
    pickBox(copy),
    el("bdi", { lang: copy.lang }, outboundLink(copy.url, copy.title)),
    copy.source && el("bdi.named", copy.source),
    isDated(copy) ? el("time", moment(copy.published_at)) : el("span", "Undated"),
    why.button,
    why.node,
  );
