// One edit in a list: what it changed, with links, and who made and undid it.

import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { href } from "./route.js";

const link = (story, text) => el("a", { href: href({ story }) }, "“", el("bdi", text), "”");
const joined = (parts, word) => parts.flatMap((part, place) => (place ? [word, part] : [part]));

function describe({ action, level, documents, articles, stories, headlines, text, split_at: splitAt }) {
  const isOfStories = level === "story";
  // An edit of storylines names each story by one of its articles.
  const linkTo = ({ title, cluster_id: story }) => link(story, isOfStories ? title : (headlines[story] ?? title));
  const some = (ids) => {
    const shown = articles.filter(({ id }) => ids.includes(id)).slice(0, 2);
    const rest = ids.length - shown.length;
    if (!shown.length) return [isOfStories ? count(Math.max(rest, 1), "article") : count(Math.max(rest, 1), "story", "stories")];
    return joined([...shown.map(linkTo), ...(rest ? [`${rest.toLocaleString()} more`] : [])], " and ");
  };
  const story = (id) => (headlines[id] ? link(id, headlines[id]) : "another story");
  switch (action) {
    case "together":
      return [isOfStories ? "Merged the stories of " : "Merged the storylines of ", ...some(documents)];
    case "apart":
      return ["Divided ", ...some(documents.slice(0, splitAt ?? 1)), " from ", ...some(documents.slice(splitAt ?? 1))];
    case "move": {
      const target = articles.find(({ id }) => id === documents.at(-1))?.cluster_id;
      return ["Moved ", ...some(documents.slice(0, -1)), isOfStories ? " to " : " to the storyline of ", story(target)];
    }
    case "detach":
      return ["Split off ", ...some(documents), ...(stories.length > 1 ? [" from ", story(stories.at(-1))] : [])];
    default:
      return [`Wrote ${text ? "the" : "a"} ${isOfStories ? "headline" : "name"}`, text && el("bdi", ` “${text}”`)];
  }
}

/** An undone edit keeps its row, so that the next one's button does not slide under the pointer. */
export function drawEdit(made, undoButton) {
  const isUndone = made.status === "undone";
  const undoing = ["undone", made.undone_by && `by ${made.undone_by}`, made.undone_at && moment(made.undone_at)];
  const facts = [made.by, made.at && moment(made.at), made.status === "overridden" && "overridden"];
  if (isUndone) facts.push(undoing.filter(Boolean).join(" "), made.reason);
  if (undoButton) undoButton.disabled = isUndone;
  return el("li", { "data-status": made.status }, el("p", describe(made)), el("span", facts.filter(Boolean).join(" · ")), undoButton);
}
