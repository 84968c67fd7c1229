// Values, in words.

import { now } from "./api.js";

// Direction marks, joiners, control characters, and every space but the plain one.
const UNSEEN = /(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** What would show as nothing, or would reorder its neighbours, is spelt out. */
export const spelt = (text) =>
  text.replace(UNSEEN, (one) => {
    const number = one.codePointAt(0).toString(16).toUpperCase();
    return `⟨U+${number.padStart(4, "0")}⟩`;
  });

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => (name === "needs_input" ? "waiting" : name.replaceAll("_", " "));
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const hasEnded = (record) => Boolean(record.finished_at);

/** An empty field is left out of a request, so that the API's default holds. */
export const numberIn = (text) => (text === "" ? undefined : Number(text));

export const textIn = (text) => text.trim() || null;

export const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());

/** As its user knows it: by the sheet, where it came from one. */
export const rowNumber = (job) => job.row_number ?? job.position;

export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))} ms`;
  if (seconds < 10) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

export function ago(moment) {
  const milliseconds = now() - Date.parse(moment);
  return milliseconds < 10_000 ? "just now" : `${duration(milliseconds)} ago`;
}

export const when = (moment) =>
  new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function runTime(job) {
  const end = job.finished_at ? Date.parse(job.finished_at) : now();
  return job.started_at && duration(end - Date.parse(job.started_at));
}

export function size(bytes) {
  if (bytes < 1000) return plural(bytes, "byte");
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), 3);
  return `${(bytes / 1000 ** power).toFixed(1)} ${" kMG"[power]}B`;
}

export function usage({ requests, total_tokens: tokens, cost }) {
  const price = cost != null && `cost ${cost.toFixed(cost < 1 ? 4 : 2)}`;
  return [plural(requests, "request"), plural(tokens, "token"), price].filter(Boolean).join(" · ");
}

/** What a step or a pending action does. Text is quoted, so that a final Enter shows. */
export function details({ tool, arguments: given }) {
  const json = (value) => spelt(JSON.stringify(value));
  const { x, y, ...others } = given;
  if (others.button === "left") delete others.button;
  switch (tool) {
    case "type_text":
    case "fill_field":
      return json(given.text);
    case "press_keys":
      return given.keys.join(" + ");
    case "ask_user":
      return given.question;
    case "done":
      return given.summary;
  }
  const isPoint = x !== undefined && y !== undefined;
  const named = ([name, value]) => `${name}: ${json(value)}`;
  const rest = Object.entries(isPoint ? others : given).map(named);
  return [isPoint && `at ${json(x)}, ${json(y)}`, ...rest].filter(Boolean).join("  ");
}

const PRESSED = ["button", "link", "tab", "menu", "menuitem"];

/** What a step did, by what it was aimed at, such as "pressed Save". Nothing if that is unknown. */
export function deed({ tool, arguments: given, target }) {
  if (!target?.label) return null;
  const label = spelt(target.label);
  if (tool === "click") return `${PRESSED.includes(target.role) ? "pressed" : "clicked"} ${label}`;
  const verb = { type_text: "typed", fill_field: "typed", press_keys: "pressed" }[tool];
  return verb && `${verb} ${details({ tool, arguments: given })} in ${label}`;
}
