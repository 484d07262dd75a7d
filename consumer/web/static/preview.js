// Shows both sides of a merge or a division, and asks whether to go on.

import { el } from "./dom.js";

const dialog = document.getElementById("preview");

/** Each side has a `heading` and some `titles`. */
export function isConfirmed(question, sides, action) {
  const drawSide = ({ heading, titles }) =>
    el("section", el("h3", el("bdi", heading)), el("ul", titles.map((title) => el("li", el("bdi", title)))));
  const buttons = [el("button.more", { value: "", autofocus: "" }, "Cancel"), el("button.more", { value: "yes" }, action)];
  dialog.replaceChildren(el("h2", question), el("div.sides", sides.map(drawSide)), el("form", { method: "dialog" }, el("footer", buttons)));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
