// "Why here?": what ties an article to its story. It is refreshed while it is open.

import { coalesced, get } from "./api.js";
import { el } from "./dom.js";
import { moment } from "./format.js";

const REASONS = {
  edited: "An editor put it here.",
  alone: "It is the only article in this story.",
  reprint: "It is a copy of an earlier article.",
  linked: "It is most like these articles of the story:",
  copied: "It has no link to another report here, but the story has copies of it.",
  outlasting: "The articles that it joined have left the window, and it stays with their story.",
  indirect: "It has no direct link to another article here.",
  expired: "It has left the window, so its links are gone. It stays with the story that it was in.",
};

export class Why {
  node = el("div.why", { hidden: "" });
  button = el("button.ask", { "aria-expanded": "false", onclick: () => this.#toggle() }, "Why here?");
  #path;
  #story;

  constructor(stream, id, story) {
    this.#story = story;
    this.#path = [stream, "documents", id];
  }

  /** Call it whenever the story has changed. If it throws, call it again. */
  follow(story) {
    this.#story = story;
    return this.node.hidden || this.#load();
  }

  #toggle() {
    this.node.hidden = !this.node.hidden;
    this.button.ariaExpanded = String(!this.node.hidden);
    this.node.replaceChildren(this.node.hidden ? "" : "Looking…");
    if (!this.node.hidden) this.#load().catch(() => {}); // The panel has said so.
  }

  #load = coalesced(async () => {
    try {
      const lines = explain(await get(this.#path), this.#story);
      if (!this.node.hidden) this.node.replaceChildren(...lines.filter(Boolean));
    } catch (error) {
      const isGone = error.status === 404;
      this.node.replaceChildren(isGone ? "It has been retracted." : "The explanation could not be loaded.");
      if (!isGone) throw error;
    }
  });
}

function explain({ stories, reprint_of: original }, clusterId) {
  const membership = stories.find(({ story }) => story.cluster_id === clusterId);
  if (!membership) return ["It has since moved to another story."];
  const { reason, links, alike, shared_words: words, edit, complete } = membership;
  const mark = (id) => {
    const link = links.find((link) => link.id === id);
    return id === original ? "Original" : link ? `${Math.round(100 * link.similarity)}%` : "Like";
  };
  return [
    el("p", REASONS[reason], edit && ` ${[edit.by, edit.at && moment(edit.at)].filter(Boolean).join(", ")}`),
    ...alike.map(({ id, title }) => el("p.link", el("b", mark(id)), el("bdi", title))),
    words.length > 0 && el("p", "Words in common: ", el("b", words.join(", "))),
    !complete && el("p.caveat", "In so large a story, only the 2,000 articles on either side were searched for links."),
  ];
}
