// Lists of jobs.

import { list, path, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural, rowNumber, runTime, usage, when } from "../lib/format.js";
import { headAndLines } from "../lib/templates.js";
import { effectBadge } from "../components/account.js";
import { badge, cause, empty, filters, heading, pager, table } from "../components/parts.js";

export const PAGE_ITEMS = 50;

export function jobsPage(query) {
  let page;
  return {
    title: "Jobs",
    async load() {
      const isOfFailures = query.status === "failed" || query.error;
      const retried = isOfFailures && "false";
      page = await list("/v1/jobs", { ...query, retried }, PAGE_ITEMS);
    },
    view: (summary) => [
      heading("Jobs", !summary.partial && `So far: ${usage(summary.usage)}`),
      jobList("#/jobs", query, summary, page),
    ],
  };
}

export function jobList(base, query, figures, page) {
  const headings = { Status: "narrow", Task: "main", Worker: "wide", Steps: "wide number" };
  Object.assign(headings, { Took: "wide number", Submitted: "wide number" });
  return [
    filters(base, query, figures),
    finder(base, query),
    page.items.length ? table(headings, page.items.map(row)) : nothingFound(query),
    pager(base, query, page.next_cursor),
  ];
}

/** In a batch, "#12" finds that row of its sheet. */
function finder(base, { status, error, effect, search, row }) {
  const isBatch = base !== "#/jobs";
  function onsubmit(event) {
    event.preventDefault();
    const text = event.target.elements.search.value.trim();
    const number = isBatch && text.match(/^#([1-9]\d{0,6})$/)?.[1];
    const query = number ? { row: number } : { status, error, effect, search: text };
    location.hash = withQuery(base, query);
  }
  const label = isBatch
    ? "Find a value, or a row as #12"
    : "Find a value, an id, a key or an error";
  const defaultValue = row ? `#${row}` : search;
  const field = { name: "search", type: "search", defaultValue, maxlength: 200 };
  const input = h("input", { ...field, placeholder: label, "aria-label": label });
  return h("form.row.finder", { onsubmit }, input, h("button", "Find"));
}

function row(job) {
  const href = path`#/jobs/${job.id}`;
  const outcome = job.error ? `${cause(job.error.code)}: ${job.error.message}` : job.answer;
  const values = job.row && summary(job.row);
  const status = job.error && job.retried_by ? badge("retried") : badge(job.status);
  const badges = h(".badges", status, effectBadge(job), job.already && badge("already"));
  const task = [
    h(
      "a.line",
      { href },
      job.position && h("span.muted", `${rowNumber(job)}. `),
      values ?? job.task,
    ),
    h("p.line.small.muted", outcome ?? job.hint),
  ];
  const cells = [badges, task, job.worker, job.step_count, runTime(job), when(job.created_at)];
  return { href, cells };
}

function summary(row) {
  const [head, lines] = headAndLines(row);
  const values = Object.values(head).filter((value) => value !== "" && typeof value !== "object");
  return [...values, ...(lines.length ? [plural(lines.length, "line")] : [])].join(" · ");
}

function nothingFound(query) {
  if (Object.keys(query).length) return empty("No such jobs", "Try another filter.");
  const submit = h("a", { href: "#/new" }, "Submit one here");
  return empty("No jobs yet", submit, ", or run ", h("code", 'deskq submit "a task"'), ".");
}
