// The stories that one query finds, as far down the list as the reader has asked to see.

import { get, post } from "./api.js";
import { chosenOrder } from "./controls.js";
import { fadedBreaking, present } from "./format.js";
import { hasPeriod } from "./period.js";
import { criteria, isPassage, isSearching, route } from "./route.js";

const FIRST = 30;
const PAGE = 100;
const SPARE_REQUESTS = 5; // a page may be short, or empty
const LEAST_BREAKING = 0.5; // one new source, an hour ago

/** All in the address that decides the list, as JSON. */
export const question = () => JSON.stringify({ ...route(), story: "" });

/** The path and the query of the list that the address stands for. */
async function request() {
  const [{ stream, hours }, order] = [route(), chosenOrder()];
  const asked = criteria(hours && present((await get([stream])).time));
  if (!isSearching()) return [[stream, "stories"], { ...asked, order }];
  return [[stream, "search"], { ...asked, order: order === "recency" ? order : "relevance" }];
}

export class Listing {
  #wanted = FIRST;
  #dropped = new Map();
  #founded = Infinity;
  #matches = null;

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
    if (isPassage()) return this.#match();
    const view = route();
    const [[path, query], isGrouped] = [await request(), view.group];
    const isOfBreaking = query.order === "breaking" && !hasPeriod(view);
    const stories = new Map();
    const groups = new Set(); // a storyline's best story stands for the rest
    const storylines = path[1] === "search" ? await storylinesOf(path[0], query) : [];
    let requests = this.#wanted / PAGE + SPARE_REQUESTS;
    let page = { next: "" };
    while (page.next !== null && stories.size < this.#wanted && requests-- > 0) {
      const limit = isGrouped ? PAGE : Math.min(this.#wanted - stories.size, PAGE);
      page = await get(path, { ...query, limit, cursor: page.next });
      const isCalm = ({ breaking }) => isOfBreaking && fadedBreaking(breaking, page.time, present(page.time)) < LEAST_BREAKING;
      if (page.stories.some(isCalm)) page.next = null;
      for (const story of page.stories.filter((one) => !isCalm(one))) {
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
    const sources = !stories.size && view.source ? await sourcesLike(path[0], view.source) : [];
    return { ...page, stories, dropped, storylines, sources };
  }

  /** The engine is asked once, and its stories are then followed like any others. */
  async #match() {
    const { stream, q: text } = route();
    this.#matches ??= (await post([stream, "match"], { text })).stories;
    const [position, stories] = [await get([stream]), new Map()];
    for (const { cluster_id: id, similarity } of this.#matches)
      stories.set(id, { languages: {}, ...(await fetchStory(stream, id)), similarity, asOf: position.time });
    return { ...position, stories, dropped: new Map(), storylines: [], next: null };
  }

  /** Whether the story began after this query was first answered. */
  #isNew({ cluster_id: id, split_from: parent }) {
    return !parent && Number(id.split("-").at(-1)) > this.#founded;
  }
}

async function sourcesLike(stream, q) {
  const names = (await get([stream, "sources"], { q, limit: 5 })).sources.map(({ name }) => name);
  return names.some((name) => name.toLowerCase() === q.toLowerCase()) ? [] : names;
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
