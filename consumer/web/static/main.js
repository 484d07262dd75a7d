// Keeps the list and the open story in step with the address and with the stream.

import { forgetStorylines, showStorylines } from "./storyline_results.js";
import { Refusal, coalesced, follow, get } from "./api.js";
import * as board from "./board.js";
import { showControls, wide } from "./controls.js";
import { el, redraw } from "./dom.js";
import { editorEvents, offerEditing } from "./editor.js";
import { offerLanguages, showFilters } from "./filters.js";
import { count, present } from "./format.js";
import { Listing, question } from "./listing.js";
import { nothing } from "./nothing.js";
import { hasPeriod, periodName } from "./period.js";
import { go, isSearching, route } from "./route.js";
import { showStatus } from "./status.js";
import { StoryView } from "./story.js";

const $ = (id) => document.getElementById(id);
const TICK_MS = 1000;
const STREAMS_POLL_MS = 5000;

let streams = [];
let following = null;
let head = null; // the latest news of the stream
let listing = null;
let shownListing = null;
let opened = null;
let paused = false;
let stale = false;
let trouble = null;

const isUnknown = () => streams.length > 0 && !streams.includes(route().stream);
const report = () => showStatus({ head, trouble, paused, isUnknown: isUnknown(), hasStories: Boolean(board.topStory()) });

/** A failed load is reported, and tried again on the next tick. */
const loader = (load) =>
  coalesced(async () => {
    try {
      await load();
    } catch (error) {
      trouble = error instanceof Refusal ? error.message : "The server cannot be reached.";
      stale = true;
    }
    report();
  });

const loadList = loader(async () => {
  const asked = listing;
  const answer = await asked.load(() => (asked === shownListing ? board.kept() : [])).catch(refused);
  if (asked !== listing) return;
  const isNewView = asked !== shownListing;
  if (isNewView) {
    board.forget();
    forgetStorylines();
  }
  // Storyline results sit above the list, so redrawing them would move its rows.
  if (isNewView || !board.isHeld()) showStorylines(answer.storylines);
  shownListing = asked;
  trouble = following?.trouble ?? null;
  if (answer.batch < head?.batch) stale = true;
  board.showStories(answer);
  offerLanguages([...answer.stories.values()]);
  if (!answer.stories.size) board.showEmpty(...nothing(answer, streams, Boolean(head?.time)));
  const isRanking = !answer.refusal && !isSearching() && !hasPeriod(route()) && !route().lang;
  $("more").hidden = !answer.next || (isRanking && answer.stories.size >= answer.open_stories);
  $("tally").textContent = isRanking ? count(answer.open_stories, "open story", "open stories") : tally(answer);
  if (!route().story && (isNewView || !opened)) open(wide.matches && board.topStory());
});

/** A wrong query, date or stream is no reason to try again. */
function refused(error) {
  if (![404, 413, 422].includes(error.status)) throw error;
  return { stories: new Map(), dropped: new Map(), storylines: [], refusal: error.message };
}

function tally({ stories, next }) {
  const found = isSearching() ? ["match", "matches"] : ["story", "stories"];
  const period = !isSearching() && stories.size > 0 && periodName(route());
  return [count(stories.size, ...found), next && "or more", period].filter(Boolean).join(" ");
}

const loadStory = loader(async () => {
  const story = opened;
  if (!story) return;
  const { id } = story;
  await story.load(present(head?.time));
  if (story !== opened || story.id === id) return;
  board.select(story.id);
  if (route().story) go({ story: story.id }, { replace: true });
});

function open(id) {
  const { stream } = route();
  board.select(id);
  if (opened && opened.id === id && opened.stream === stream) return loadStory();
  opened = id ? new StoryView(stream, id, loadStory) : null;
  if (!opened) return StoryView.clear();
  if (!wide.matches) $("story").focus();
  loadStory();
}

function listen() {
  // A hidden tab closes its connection, as a browser has only six connections to one server.
  const name = document.hidden ? null : route().stream;
  if (name === following?.name) return;
  following?.stop();
  following = null;
  if (name && name !== head?.stream) head = null;
  if (!streams.includes(name)) return;
  const onTrouble = (message) => {
    trouble = following.trouble = message;
    report();
  };
  const onChanges = (changes) => {
    head = changes;
    stale = true;
    listing?.note(changes);
    for (const { into } of changes.stories) if (into) board.noteMerge(into);
    onTrouble(null);
  };
  following = { name, stop: follow(name, { onChanges, onTrouble }) };
}

function navigate() {
  showControls();
  showFilters();
  const { stream, story } = route();
  if (!streams.length) return;
  if (!stream) return go({ stream: streams[0] }, { replace: true });
  $("stream").value = stream;
  document.title = `${stream} · Starwire`;
  listen();
  const isNewQuestion = question() !== listing?.question;
  if (story) open(story);
  else if (wide.matches && !isNewQuestion) open(board.topStory());
  else if (opened && !wide.matches) {
    if (!isNewQuestion) board.focusRow(0);
    open(null);
  }
  if (!isNewQuestion) return;
  listing = new Listing(question());
  loadList();
}

const loadStreams = loader(async () => {
  const names = (await get([])).streams;
  if (!streams.length) trouble = null;
  if (!names.length) board.showEmpty("No streams yet", "No input topic has been found.");
  if (String(names) === String(streams)) return;
  streams = names;
  redraw($("stream"), names, () => names.map((name) => el("option", name)));
  $("stream").hidden = names.length < 2 && names.includes(route().stream || names[0]);
  navigate();
  if (names.length) offerEditing(names[0]).catch(() => {}); // The list reports any trouble.
});

function tick() {
  if (!streams.length) return loadStreams();
  if (paused || document.hidden) return;
  board.refresh();
  if (!stale) return;
  stale = false;
  loadList();
  loadStory();
}

$("pause").onclick = () => {
  paused = !paused;
  report();
  tick();
};
$("more").onclick = () => {
  listing.extend();
  loadList();
};
editorEvents.addEventListener("change", loadStory);
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", listen);
setInterval(tick, TICK_MS);
setInterval(() => document.hidden || loadStreams(), STREAMS_POLL_MS);
navigate();
loadStreams();
