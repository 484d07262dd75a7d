// Says whether what is on the page can be trusted to be current.

import { datedMoment, isArchive, present } from "./format.js";

const $ = (id) => document.getElementById(id);
const NOT_READING = "News is not arriving: Kafka is not answering, or the service is not reading it.";

/** `head` is the latest news of the stream, if there has been any. */
export function showStatus({ head, trouble, paused, isUnknown, hasStories }) {
  const isStalled = head && !head.reading;
  const states = { Reconnecting: trouble, "No stream": isUnknown, Stalled: isStalled, Paused: paused, Live: head };
  const state = Object.keys(states).find((name) => states[name]) ?? "Connecting";
  document.body.classList.toggle("archive", isArchive(present(head?.time)));
  $("status").dataset.state = state.toLowerCase();
  setText($("status"), state);
  setText($("clock"), head?.time ? `News as of ${datedMoment(head.time)}` : "");
  setText($("pause"), paused ? "Resume" : "Pause");
  const cause = trouble ?? (isStalled && NOT_READING);
  const outlook = hasStories ? " These stories may be out of date." : "";
  setText($("alert"), cause ? `${cause}${outlook}${trouble ? " Trying again…" : ""}` : "");
  $("alert").hidden = !cause;
}

// Screen readers announce a live region again whenever it is written.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
