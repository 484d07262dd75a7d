// Which language a reader gets, and what each is called.

import { route } from "./route.js";

const names = new Intl.DisplayNames(["en"], { type: "language" });
const READERS = navigator.languages.map((tag) => tag.split("-")[0]);

export const languageName = (code) => (/^[a-z]{2,3}$/i.test(code) ? names.of(code) : code);

/** In the language that was asked for, or else in one that the browser prefers. */
export function headlineOf({ headline, headlines = {} }) {
  const offered = Object.keys(headlines);
  const lang =
    [route().lang, ...READERS].find((code) => offered.includes(code)) ??
    offered.find((code) => headlines[code] === headline);
  return { lang, text: headlines[lang] || headline || "A story without a headline" };
}
