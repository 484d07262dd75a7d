// The stories that answer one question, as far down as the reader has asked to see.

import { get } from "./api.js";
import { chosenOrder } from "./controls.js";
import { criteria, isSearching, route } from "./route.js";

const FIRST = 30;
const PAGE = 100;
const SPARE_REQUESTS = 5; // a page may be short, or empty

/** The request that the address stands for, as JSON. */
export function question() {
  const { stream, day, group } = route();
  const order = chosenOrder();
  return JSON.stringify(
    isSearching()
      ? [[stream, "search"], { ...criteria(), order: order === "recency" ? order : "relevance" }, group]
      : [[stream, "stories"], { ...criteria(), order, day }, group],
  );
}

export class Listing {
  #wanted = FIRST;
  #strays = new Map();
  #founded = Infinity;

  constructor(question) {
    this.question = question;
  }

  extend() {
    this.#wanted += PAGE;
  }

  /** Takes the live route's news, to know which strays must be asked for again. */
  note({ stories, complete }) {
    const changed = new Set(stories.map((story) => story.cluster_id));
    for (const [id, stray] of this.#strays)
      if (!complete || changed.has(id) || changed.has(stray.into)) this.#strays.delete(id);
  }

  /** `strays` are those of `mustKnow()` that no longer answer the question, as they are now. */
  async load(mustKnow) {
    const [path, query, isGrouped] = JSON.parse(this.question);
    const stories = new Map();
    const groups = new Set(); // a storyline's best story stands for the rest
    const storylines = path[1] === "search" ? await storylinesOf(path[0], query) : [];
    let requests = this.#wanted / PAGE + SPARE_REQUESTS;
    let page = { next: "" };
    while (page.next !== null && stories.size < this.#wanted && requests-- > 0) {
      const limit = isGrouped ? PAGE : Math.min(this.#wanted - stories.size, PAGE);
      page = await get(path, { ...query, limit, cursor: page.next });
      for (const story of page.stories) {
        const group = (isGrouped && story.storyline_id) || story.cluster_id;
        if (groups.has(group) || stories.has(story.cluster_id)) continue;
        groups.add(group);
        stories.set(story.cluster_id, { ...story, isNew: this.#isNew(story) });
      }
    }
    const strays = new Map();
    for (const id of mustKnow().filter((id) => !stories.has(id)))
      strays.set(id, this.#strays.get(id) ?? (await stray(path[0], id)));
    this.#strays = new Map(strays);
    if (page.history) this.#founded = Math.min(this.#founded, page.founded);
    return { ...page, stories, strays, storylines };
  }

  /** Whether it began after this question was first answered. */
  #isNew({ cluster_id: id, split_from: parent }) {
    return !parent && Number(id.split("-").at(-1)) > this.#founded;
  }
}

async function storylinesOf(stream, { order, ...criteria }) {
  return (await get([stream, "storylines"], criteria)).storylines;
}

async function stray(stream, id) {
  try {
    const story = await get([stream, "stories", id]);
    const into = story.cluster_id;
    return into === id ? story : { ...story, cluster_id: id, status: "merged", into };
  } catch (error) {
    if (error.status !== 404) throw error;
    const nothing = { keywords: [], names: [], top_sources: [], growth: [], listed: 0 };
    return { ...nothing, cluster_id: id, status: "closed" };
  }
}
