// Signs an editor in, and sends their edits. The token stays in this tab, and goes in a header.

import { Refusal, address, get } from "./api.js";
import { el } from "./dom.js";
import { route } from "./route.js";

const $ = (id) => document.getElementById(id);
const form = $("sign-in").querySelector("form");
let isSaving = false;

/** Fires "change" when editing begins or ends, and when the picked articles change. */
export const editorEvents = new EventTarget();
/** By level: for each picked article, its id and those of its reprints; or the picked stories. */
export const picks = { story: new Map(), storyline: new Map() };

export const isEditing = () => sessionStorage.getItem("token") !== null;

function announce() {
  document.body.classList.toggle("editing", isEditing());
  $("edit").textContent = isEditing() ? "Done" : "Edit";
  editorEvents.dispatchEvent(new Event("change"));
}

function signOut() {
  sessionStorage.removeItem("token");
  clearPicks();
}

function askForToken(why = "") {
  form.elements.by.value = localStorage.getItem("by") ?? "";
  form.elements.token.value = "";
  $("sign-in-fault").textContent = why;
  if (!$("sign-in").open) $("sign-in").showModal();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const token = form.elements.token.value.trim();
  localStorage.setItem("by", form.elements.by.value.trim());
  const answer = await get([route().stream, "edits"], { limit: 0 }, bearing(token)).catch(() => null);
  if (!answer?.authorised) return askForToken(answer ? "The token is wrong." : "The server cannot be reached.");
  sessionStorage.setItem("token", token);
  form.elements.token.value = "";
  $("sign-in").close();
  tell("");
  announce();
};
$("sign-in-cancel").onclick = () => $("sign-in").close();
$("edit").onclick = () => (isEditing() ? signOut() : askForToken());

/** Shows the Edit button if this server takes edits. */
export async function offerEditing(stream) {
  const { writable } = await get([stream, "edits"], { limit: 0 });
  $("edit").hidden = !writable;
  if (writable) announce();
  else if (isEditing()) signOut();
}

export function clearPicks() {
  for (const picked of Object.values(picks)) picked.clear();
  for (const box of document.querySelectorAll(".pick")) box.checked = false;
  announce();
}

/** Unticks whatever is no longer among these ids, as a tick that cannot be seen must not act. */
export function keepPicks(level, ids) {
  const gone = [...picks[level].keys()].filter((id) => !ids.has(id));
  for (const id of gone) picks[level].delete(id);
  if (gone.length && !isSaving) tell("Something that you had ticked has moved, so it is no longer ticked.");
}

/** Shows a message that stays in view until the next one. */
export function tell(text, { isRefusal = false, links = [] } = {}) {
  const close = el("button", { type: "button", "aria-label": "Dismiss", onclick: () => tell("") }, "×");
  $("outcome").replaceChildren(...(text ? [el("span", text), ...links, close] : []));
  $("outcome").classList.toggle("refusal", isRefusal);
}

export function pickBox({ id, title }, reprints = [], level = "story") {
  const picked = picks[level];
  const ids = [id, ...reprints.map((copy) => copy.id)];
  const onchange = ({ target }) => {
    if (target.checked) picked.set(id, ids);
    else picked.delete(id);
    announce();
  };
  return el("input.pick", { type: "checkbox", "aria-label": `Pick ${title}`, checked: picked.has(id) && "", onchange });
}

export const makeEdit = (stream, edit) =>
  write("POST", [stream, "edits"], JSON.stringify({ ...edit, by: localStorage.getItem("by") }));

export const undoEdit = (stream, id) => write("DELETE", [stream, "edits", id], null, { by: localStorage.getItem("by") ?? "" });

/** A header is bytes, and the server reads the token as UTF-8. */
const bearing = (token) => ({ authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` });

async function write(method, parts, body, query) {
  const headers = { ...bearing(sessionStorage.getItem("token") ?? ""), "content-type": "application/json" };
  isSaving = true;
  const response = await fetch(address(parts, query), { method, headers, body, signal: AbortSignal.timeout(30_000) }).finally(
    () => (isSaving = false),
  );
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  if (response.status === 401) {
    sessionStorage.removeItem("token");
    announce();
    askForToken(answer.detail);
  }
  throw new Refusal(response.status, answer.detail);
}
