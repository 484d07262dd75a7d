// The open story's edits, and the tools that make more.

import { Refusal, get } from "./api.js";
import { el, redraw } from "./dom.js";
import { clearPicks, isEditing, makeEdit, picks, undoEdit } from "./editor.js";
import { count, moment } from "./format.js";
import { href } from "./route.js";

const DEEDS = {
  together: () => "Merged stories",
  apart: () => "Set two articles apart",
  move: () => "Moved an article",
  detach: ({ documents }) => `Split off ${count(documents.length, "article")}`,
  headline: ({ text }) => `Wrote the headline “${text}”`,
};
const OUTCOMES = {
  sent: "Sent. It takes effect when the service reads it.",
  waiting: "Sent. It waits for an article that the service does not know.",
  overridden: "A later edit overrides it.",
};

export class Corrections {
  #stream;
  #reload;
  #story = null;
  #edits = [];
  #others = [];
  #headline = el("input", { "aria-label": "Headline", maxlength: 500, required: "", dir: "auto" });
  #search = el("input", { type: "search", placeholder: "Find another story", "aria-label": "Find another story" });
  #picked = el("div.picked");
  #targets = el("ul.targets", { "aria-label": "Other stories" });
  #outcome = el("p.outcome", { role: "status" });
  #history = el("div.history");
  #tools = el(
    "fieldset.edit-tools",
    el("h3", "Edit"),
    el("form", { onsubmit: (event) => this.#retitle(event) }, this.#headline, el("button", "Set headline")),
    this.#picked,
    this.#search,
    this.#targets,
  );
  node = el("div.corrections", this.#tools, this.#outcome, this.#history);

  /** `reload` asks the page to load the story again. */
  constructor(stream, reload) {
    this.#stream = stream;
    this.#reload = reload;
    this.#search.oninput = reload;
    this.#tools.hidden = true;
    picks.clear();
  }

  async show(story) {
    const id = story.cluster_id;
    if (this.#headline.value === (this.#story?.headline ?? "")) this.#headline.value = story.headline;
    this.#story = story;
    const canEdit = isEditing() && story.status === "open";
    const hasEdits = story.edited || this.#edits.length || canEdit;
    [{ edits: this.#edits }, this.#others] = await Promise.all([
      hasEdits ? get([this.#stream, "edits"], { story: id }) : { edits: [] },
      canEdit ? this.#otherStories(id) : [],
    ]);
    this.#tools.hidden = !canEdit;
    this.#draw();
  }

  hide() {
    this.#tools.hidden = true;
    redraw(this.#history, null, () => []);
  }

  async #otherStories(id) {
    const q = this.#search.value.trim();
    if (!q) return (await get([this.#stream, "stories", id, "candidates"])).candidates;
    const { stories } = await get([this.#stream, "search"], { q, status: "open", limit: 6 });
    return stories.filter((story) => story.cluster_id !== id).map((story) => ({ story, shared: [] }));
  }

  #draw() {
    const chosen = [...picks.keys()];
    const articles = [...new Set([...picks.values()].flat())];
    const button = (text, work) => el("button", { type: "button", onclick: () => this.#do(work) }, text);
    const edit = (action, documents) => makeEdit(this.#stream, { action, documents });
    redraw(this.#picked, [...picks], () =>
      articles.length
        ? [
            el("b", `${count(articles.length, "article")} picked`),
            button("Split off", () => edit("detach", articles)),
            chosen.length === 2 && button("Divide the story between them", () => edit("apart", chosen)),
          ]
        : "Tick articles below to split them off, or to move them to another story.",
    );
    const moveTo = async (id) => (await Promise.all(articles.map((one) => edit("move", [one, id])))).at(-1);
    redraw(this.#targets, [this.#others, articles], () =>
      this.#others.map(({ story: { cluster_id: id, headline, size }, shared }) =>
        el(
          "li",
          el("a", { href: href({ story: id }) }, el("bdi", headline)),
          el("span", [count(size, "article"), ...shared.slice(0, 3)].join(" · ")),
          articles.length
            ? button("Move here", () => moveTo(id))
            : button("Merge", () => edit("together", [this.#story.cluster_id, id])),
        ),
      ),
    );
    const drawEdit = (made) =>
      el(
        "li",
        { "data-status": made.status },
        el("bdi", DEEDS[made.action](made)),
        el("span", [made.by, made.at && moment(made.at), made.status === "overridden" && "overridden"].filter(Boolean).join(" · ")),
        isEditing() && button("Undo", () => undoEdit(this.#stream, made.id)),
      );
    redraw(this.#history, [this.#edits, isEditing()], () =>
      this.#edits.length ? [el("h3", "Edits"), el("ul", this.#edits.map(drawEdit))] : [],
    );
  }

  #retitle(event) {
    event.preventDefault();
    const edit = { action: "headline", documents: [this.#story.cluster_id], text: this.#headline.value };
    this.#do(() => makeEdit(this.#stream, edit));
  }

  async #do(work) {
    if (this.node.ariaBusy === "true") return;
    this.node.ariaBusy = "true";
    this.#say("Saving…");
    try {
      this.#say(OUTCOMES[(await work()).status] ?? "Done.");
      this.#headline.value = this.#story.headline;
      clearPicks();
    } catch (error) {
      this.#say(error instanceof Refusal ? error.message : "The server cannot be reached.", true);
    }
    this.node.ariaBusy = "false";
    this.#reload();
  }

  #say(text, isRefusal = false) {
    this.#outcome.textContent = text;
    this.#outcome.classList.toggle("refusal", isRefusal);
  }
}
