// The stories that one query finds, as far down the list as the reader has asked to see.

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
  #dropped = new Map();
  #founded = Infinity;

  constructor(question) {
    this.question = question;
  }

  extend() {
    this.#wanted += PAGE;
  }

  /** Takes the live route's changes, to know which dropped stories must be fetched again. */
  note({ stories, complete }) {
    const changed = new Set(stories.map((story) => story.cluster_id));
    for (const [id, story] of this.#dropped)
      if (!complete || changed.has(id) || changed.has(story.into)) this.#dropped.delete(id);
  }

  /** `dropped` has the present state of each story in `mustKnow()` that the query no longer finds. */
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
        stories.set(story.cluster_id, { ...story, asOf: page.time, isNew: this.#isNew(story) });
      }
    }
    const dropped = new Map();
    for (const id of mustKnow().filter((id) => !stories.has(id)))
      dropped.set(id, this.#dropped.get(id) ?? (await fetchStory(path[0], id)));
    this.#dropped = new Map(dropped);
    if (page.history) this.#founded = Math.min(this.#founded, page.founded);
    return { ...page, stories, dropped, storylines };
  }

  /** Whether the story began after this query was first answered. */
  #isNew({ cluster_id: id, split_from: parent }) {
    return !parent && Number(id.split("-").at(-1)) > this.#founded;
  }
}

async function storylinesOf(stream, { order, ...criteria }) {
  return (await get([stream, "storylines"], criteria)).storylines;
}

async function fetchStory(stream, id) {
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
