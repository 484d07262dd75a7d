// The edits of the open story or of its storyline, and the tools that make more.

import { Refusal, get } from "./api.js";
import { el, redraw } from "./dom.js";
import { drawEdit } from "./edit_list.js";
import { clearPicks, isEditing, makeEdit, picks, tell, undoEdit } from "./editor.js";
import { count } from "./format.js";
import { isConfirmed } from "./preview.js";
import { href } from "./route.js";

const TITLES = 5;
const LEVELS = {
  story: {
    tally: (number) => count(number, "article"),
    title: "Headline",
    hint: "Tick articles below to split them off, or to move them to another story.",
    buttons: { headline: "Set headline", together: "Merge", move: "Move here", detach: "Split off" },
    path: "stories",
    titles: async (stream, id) => (await get([stream, "stories", id, "articles"], { limit: TITLES })).articles.map(({ title }) => title),
    target: ({ cluster_id: id, headline: title, size }) => ({ id, title, size }),
  },
  storyline: {
    tally: (number) => count(number, "story", "stories"),
    title: "Name",
    hint: "Tick stories above to split them off, or to move them to another storyline.",
    buttons: { headline: "Set name", together: "Merge storylines", move: "Move stories here", detach: "Make a storyline" },
    path: "storylines",
    titles: async (stream, id) => (await get([stream, "storylines", id], { limit: TITLES })).stories.map(({ headline }) => headline),
    target: ({ storyline_id: id, storyline, headline }) => ({ id, title: storyline?.name ?? headline, size: storyline?.size ?? 1 }),
  },
};
const OUTCOMES = {
  sent: "Sent. It takes effect when the service reads it.",
  waiting: "Sent. It waits for an article that the service does not know.",
  undone: "Undone.",
  overridden: "A later edit overrides it.",
};

export class Corrections {
  #stream;
  #reload;
  #level;
  #words;
  #subject = null;
  #edits = [];
  #others = [];
  #firstSide = []; // set aside for a division
  #title = el("input", { maxlength: 500, required: "", dir: "auto" });
  #search = el("input", { type: "search" });
  #picked = el("div.picked");
  #targets = el("ul.targets");
  #history = el("div.history");
  #tools = el("fieldset.edit-tools", { hidden: "" });
  node = el("div.corrections", this.#tools, this.#history);

  /** `reload` asks the page to load the story again. `level` is "story" or "storyline". */
  constructor(stream, reload, level = "story") {
    this.#stream = stream;
    this.#reload = reload;
    this.#level = level;
    this.#words = LEVELS[level];
    this.#title.ariaLabel = this.#words.title;
    this.#search.placeholder = this.#search.ariaLabel = `Find another ${level}`;
    this.#search.oninput = reload;
    this.#targets.ariaLabel = `Another ${level}`;
    const form = el("form", { onsubmit: (event) => this.#retitle(event) }, this.#title, el("button", this.#words.buttons.headline));
    this.#tools.append(el("h3", `Edit the ${level}`), form, this.#picked, this.#search, this.#targets);
    picks[level].clear();
  }

  /** At the level of storylines, `whole` is the story's storyline. */
  async show(story, whole = story) {
    const subject = { ...this.#words.target(story), ...(whole.name && { title: whole.name }) };
    if (this.#title.value === (this.#subject?.title ?? "")) this.#title.value = subject.title;
    this.#subject = subject;
    const canEdit = isEditing() && whole.status === "open";
    const hasEdits = (whole.edited || whole.edited_at || this.#edits.length || canEdit) && (whole === story || whole.status === "open");
    [{ edits: this.#edits }, this.#others] = await Promise.all([
      hasEdits ? get([this.#stream, "edits"], { story: subject.id, undone: true }) : { edits: [] },
      canEdit ? this.#findOthers(story.cluster_id) : [],
    ]);
    this.#tools.hidden = !canEdit;
    this.#draw();
  }

  hide() {
    this.#tools.hidden = true;
    redraw(this.#history, null, () => []);
  }

  /** A storyline is found through its stories. */
  async #findOthers(id) {
    const q = this.#search.value.trim();
    const isOfStories = this.#level === "story";
    const found = q
      ? (await get([this.#stream, "search"], { q, ...(isOfStories && { status: "open" }), limit: isOfStories ? 6 : 20 })).stories.map((story) => ({ story }))
      : (await get([this.#stream, "stories", id, "candidates"])).candidates;
    const others = found.map(({ story, shared = [] }) => ({ ...this.#words.target(story), story: story.cluster_id, shared }));
    const isFirst = (one, place) => others.findIndex((other) => other.id === one.id) === place;
    return others.filter((one, place) => one.id && one.id !== this.#subject.id && isFirst(one, place)).slice(0, 6);
  }

  /** The server refuses it if anything that it names has left the place where it is shown. */
  #edit(action, own, other, more) {
    const seen = { ...Object.fromEntries(own.map((id) => [id, this.#subject.id])), ...(other && { [other]: other }) };
    return makeEdit(this.#stream, { action, documents: other ? [...own, other] : own, level: this.#level, seen, ...more });
  }

  #button = (text, work) => el("button", { type: "button", onclick: () => this.#do(work) }, text);

  /** It is read when a button is pressed, as a box may be ticked before the next redraw. */
  #pickedNow = () => [...new Set([...picks[this.#level].values()].flat())];

  #draw() {
    const [members, { tally, buttons }] = [this.#pickedNow(), this.#words];
    redraw(this.#picked, [[...picks[this.#level]], this.#firstSide], () => this.#drawPicked(members));
    redraw(this.#targets, [this.#others, members], () =>
      this.#others.map((other) =>
        el(
          "li",
          el("a", { href: href({ story: other.story }) }, el("bdi", other.title)),
          el("span", [tally(other.size), ...other.shared.slice(0, 3)].join(" · ")),
          members.length
            ? this.#button(buttons.move, () => this.#edit("move", this.#pickedNow(), other.id))
            : this.#button(buttons.together, () => this.#merge(other)),
        ),
      ),
    );
    const undoButton = (made) => isEditing() && this.#button("Undo", () => undoEdit(this.#stream, made.id));
    redraw(this.#history, [this.#edits, isEditing(), href({})], () =>
      this.#edits.length ? [el("h3", "Edits"), el("ul", this.#edits.map((made) => drawEdit(made, undoButton(made))))] : [],
    );
  }

  #drawPicked(members) {
    const [chosen, first, { tally, hint, buttons }] = [[...picks[this.#level].keys()], this.#firstSide, this.#words];
    const setAside = (ids) => {
      this.#firstSide = ids;
      clearPicks();
    };
    const plain = (text, onclick) => el("button", { type: "button", onclick }, text);
    const second = () => [...picks[this.#level].keys()].filter((id) => !first.includes(id));
    if (first.length)
      return [
        el("b", `${tally(first.length)} on one side. Tick some of the other.`),
        second().length > 0 && this.#button(`Divide the ${this.#level}`, () => this.#divide(first, second())),
        plain("Cancel", () => setAside([])),
      ];
    if (!members.length) return hint;
    return [
      el("b", `${tally(members.length)} picked`),
      this.#button(buttons.detach, () => this.#edit("detach", this.#pickedNow())),
      chosen.length === 2 && this.#button(`Divide the ${this.#level} between them`, () => this.#divide([chosen[0]], [chosen[1]])),
      plain("Make them one side of a division", () => setAside(second())),
    ];
  }

  async #merge(other) {
    const { tally, titles, buttons } = this.#words;
    const side = async ({ id, title, size }) => ({ heading: `${tally(size)}: ${title}`, titles: await titles(this.#stream, id) });
    const sides = await Promise.all([this.#subject, other].map(side));
    if (await isConfirmed("Merge these two?", sides, buttons.together)) return this.#edit("together", [this.#subject.id], other.id);
  }

  async #divide(first, second) {
    const { tally, path } = this.#words;
    const named = [...first.map((id) => ["first", id]), ...second.map((id) => ["second", id])];
    const { sides, complete } = await get([this.#stream, path, this.#subject.id, "division"], named);
    const shown = sides.map(({ size, titles }) => ({ heading: `${tally(size)}${complete ? "" : " of the latest"}`, titles }));
    if (await isConfirmed("Divide it like this?", shown, "Divide"))
      return this.#edit("apart", [...first, ...second], null, { split_at: first.length });
  }

  #retitle(event) {
    event.preventDefault();
    this.#do(() => this.#edit("headline", [this.#subject.id], null, { text: this.#title.value }));
  }

  /** `work` gives nothing if the editor has thought better of it. */
  async #do(work) {
    if (this.node.ariaBusy === "true") return;
    this.node.ariaBusy = "true";
    tell("Working…");
    try {
      const outcome = await work();
      if (outcome) await this.#report(outcome);
      else tell("");
    } catch (error) {
      tell(error instanceof Refusal ? error.message : "The server cannot be reached.", { isRefusal: true });
    }
    this.node.ariaBusy = "false";
    this.#reload();
  }

  async #report({ status, stories, reason }) {
    this.#title.value = this.#subject.title;
    this.#firstSide = [];
    clearPicks();
    const found = await Promise.all(stories.slice(0, 3).map((id) => get([this.#stream, "stories", id]).catch(() => null)));
    const link = ({ cluster_id: story, headline, listed }) =>
      el("a", { href: href({ story }) }, el("bdi", headline), ` (${listed.toLocaleString()})`);
    const links = [...new Map(found.filter((one) => one?.listed).map((one) => [one.cluster_id, link(one)])).values()];
    tell(reason ? `Undone, but ${reason}.` : (OUTCOMES[status] ?? "Done."), { isRefusal: Boolean(reason), links });
  }
}
