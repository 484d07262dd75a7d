// Why a list is empty, and what the reader might try.

import { el } from "./dom.js";
import { hasPeriod, isBackwards } from "./period.js";
import { href, isPassage, isSearching, route } from "./route.js";

const choices = (lead, names, field) => [
  lead,
  ...names.flatMap((name, place) => [place ? ", " : " ", el("a", { href: href({ [field]: name, story: "" }) }, el("bdi", name))]),
];

/** A title, and then advice. `hasTime` says that the stream has had dated news. */
export function nothing({ history, next, refusal, sources }, streams, hasTime) {
  const view = route();
  const { stream, q, source, lang, order } = view;
  if (!streams.includes(stream)) return [`There is no stream named “${stream}”`, ...choices("Try", streams, "stream")];
  if (isBackwards(view)) return ["From is after To", "Choose an earlier day for From, or a later one for To."];
  if (refusal) return [refusal.startsWith("q: ") ? "This search cannot be read" : "This address cannot be read", refusal.replace(/^q: /, "")];
  if (isPassage()) return ["This text would begin a new story", "No open story is close enough to it."];
  if (sources?.length) return [`No story matches the source “${source}”`, ...choices("Did you mean", sources, "source"), "?"];
  if (next) return ["Nothing among the latest", "There may be some further on."];
  if (isSearching())
    return [
      q ? `No story matches “${q}”` : "No story matches",
      "Search reads each article’s title, the names in its text and its ten main words, but not its whole text. Try fewer words or filters, or OR between words.",
    ];
  if (hasPeriod(view)) return ["No stories in that period", "What is older than the retention period is forgotten."];
  if (order === "breaking" && history) return ["Nothing is breaking", "A story is listed here while it is gaining sources."];
  if (lang) return ["No open stories in that language", "New ones appear here as articles arrive."];
  if (history && hasTime) return ["No open stories", "New ones appear here as articles arrive."];
  return ["Waiting for the first article", "Stories appear here as they form. To send some news:", el("code", "starwire produce FILE")];
}
