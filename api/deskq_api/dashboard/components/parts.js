// Pieces that several pages use.

import { withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, sum, words } from "../lib/format.js";
import { action } from "../lib/live.js";

const STATUSES = ["queued", "running", "needs_input", "completed", "failed", "cancelled"];

const CAUSES = {
  step_limit: "Ran out of steps",
  timeout: "Ran out of time",
  expired: "Expired in the queue",
  token_limit: "Ran out of tokens",
  stuck: "Went round in circles",
  gave_up: "The model gave up",
  site_error: "The site failed",
  wrong_value: "A field held another value",
  rejected: "The application refused it",
  no_verdict: "The model gave no verdict",
  bad_row: "The row could not be used",
  check_failed: "A check failed",
  context_length_exceeded: "Too large for the model",
  invalid_tool_call: "Invalid tool calls",
  model_error: "Model error",
  desktop_error: "Desktop error",
  emergency_stop: "Emergency stop",
  worker_lost: "Worker lost",
  state_lost: "Redis went back",
  internal_error: "Internal error",
};

export const cause = (code) => CAUSES[code] ?? words(code);

export const badge = (state, label = words(state)) => h("span.badge", { class: state }, label);

export const button = (label, onclick, kind) =>
  h("button", { key: label, type: "button", class: kind, onclick }, label);

/** It changes something. Its label is its identity, so another label is another button. */
export function actionButton(label, work, kind, more) {
  const own = { key: label, type: "button", class: kind, onclick: action(work), "data-acts": true };
  return h("button", { ...own, ...more }, label);
}

export const submitButton = (label, more) =>
  h("button.primary", { key: label, "data-acts": true, ...more }, label);

/** Both stay, so that a second click on the one never finds the other. */
export const pauseAndResume = (isPaused, pause, resume, canSteer = true) => [
  actionButton("Pause", pause, null, { disabled: isPaused || !canSteer }),
  actionButton("Resume", resume, null, { disabled: !isPaused || !canSteer }),
];

export const download = (label, href) => h("a.button", { href, download: "" }, label);

/** A pause's reason names fields and codes as programs know them. */
export const pauseReason = (reason) =>
  reason
    .replace("its max_cost of", "its cost limit of")
    .replace(/, the last as (\w+)/, (_, code) => `. The last: ${cause(code)}`);

export const heading = (title, subtitle, ...actions) =>
  h(
    "header.heading",
    h(".titles", h("h1", { tabindex: -1 }, title), h("p.muted", subtitle)),
    h(".actions", actions),
  );

export const card = (title, ...content) => h("section.card", h("h2", title), content);

export const notice = (kind, title, ...text) =>
  h(".notice", { class: kind }, h("strong", title), " ", h("span.prose", text));

export const empty = (title, ...help) => h(".empty", h("h2", title), h("p.muted", help));

const fact = ([name, value]) => value && [h("dt", name), h("dd", value)];
export const facts = (entries) => h("dl.facts", Object.entries(entries).map(fact));

export function table(headings, rows) {
  const cells = Object.entries(headings).map(([name, kind]) =>
    h("th", { class: kind, scope: "col" }, name),
  );
  const kinds = Object.values(headings);
  const row = ({ href, key = href, cells }) =>
    h(
      "tr",
      { key, class: href && "leads", onclick: href ? (event) => follow(event, href) : null },
      cells.map((cell, column) => h("td", { class: kinds[column] }, cell)),
    );
  return h(".card.flush", h("table", h("thead", h("tr", cells)), h("tbody", rows.map(row))));
}

function follow(event, href) {
  if (!event.target.closest("a") && getSelection().isCollapsed) location.hash = href;
}

/** A bar in parts, by name. */
export function bar(parts) {
  const total = sum(Object.values(parts));
  const part = ([name, amount]) =>
    amount > 0 && h("span", { class: name, style: { width: `${(100 * amount) / total}%` } });
  return h(".bar", Object.entries(parts).map(part));
}

/** A table of a record's values, in which nothing is cut off. Only a very long word is broken. */
export function grid(headings, rows) {
  const cell = (tag) => (value) => h(tag, { class: /\S{16}/.test(value) && "long" }, value);
  const line = (tag) => (cells) => h("tr", cells.map(cell(tag)));
  const parts = [h("thead", line("th")(headings)), h("tbody", rows.map(line("td")))];
  return h(".sideways", { tabindex: 0 }, h("table.grid", parts));
}

export const recipeSteps = (steps) =>
  h(
    "ol.recipe",
    steps.map((step) => h("li.prose", step)),
  );

export function progress({ completed, failed, cancelled, needs_input, running, queued }) {
  return bar({ completed, failed, cancelled, needs_input, running, queued });
}

/** Links that narrow a list of jobs by status and by cause of failure. */
export function filters(base, query, { counts, errors, partial }) {
  const chip = (label, number, { status, error }) => {
    const isCurrent = status === query.status && error === query.error && !query.effect;
    const link = { href: withQuery(base, { status, error }), "aria-current": isCurrent };
    return h("a.chip", link, label, number !== undefined && h("b", count(number)));
  };
  const causes = Object.entries(errors).sort(([, one], [, other]) => other - one);
  const all = chip("All", partial ? undefined : sum(Object.values(counts)), {});
  const byStatus = STATUSES.map((status) => chip(words(status), counts[status], { status }));
  const byCause = causes.map(([error, number]) => chip(cause(error), number, { error }));
  const caption = h("span.muted", "Failures by cause");
  return [
    h("nav.chips", { "aria-label": "Status" }, all, byStatus),
    causes.length > 0 &&
      h("nav.chips.causes", { "aria-label": "Cause of failure" }, caption, byCause),
  ];
}

export function pager(base, query, next) {
  const link = (label, cursor) =>
    h("a.button", { href: withQuery(base, { ...query, cursor }) }, label);
  return h(".pager", query.cursor && link("First page", null), next && link("Next page", next));
}
