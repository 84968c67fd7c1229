// Lists of jobs.

import { get, path, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { runTime, usage, when } from "../lib/format.js";
import { badge, cause, empty, filters, heading, pager, table } from "../components/parts.js";

export const PAGE_ITEMS = 50;

export function jobsPage(query) {
  let page;
  return {
    title: "Jobs",
    async load() {
      const isOfFailures = query.status === "failed" || query.error;
      const retried = isOfFailures && "false";
      page = await get("/v1/jobs", { ...query, limit: PAGE_ITEMS, retried });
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

/** In a batch, "#12" goes to that row. */
function finder(base, { status, error, search }) {
  const isBatch = base !== "#/jobs";
  function onsubmit(event) {
    event.preventDefault();
    const text = event.target.elements.search.value.trim();
    const position = isBatch && text.match(/^#([1-9]\d{0,5})$/)?.[1];
    const query = position ? { cursor: position - 1 } : { status, error, search: text };
    location.hash = withQuery(base, query);
  }
  const label = isBatch ? "Find a value, or a row as #12" : "Find text in a task or a row";
  const field = { name: "search", type: "search", value: search, maxlength: 200 };
  const input = h("input", { ...field, placeholder: label, "aria-label": label });
  return h("form.row.finder", { onsubmit }, input, h("button", "Find"));
}

function row(job) {
  const href = path`#/jobs/${job.id}`;
  const outcome = job.error ? `${cause(job.error.code)}: ${job.error.message}` : job.answer;
  const values = job.row && Object.values(job.row).join(" · ");
  const status = job.error && job.retried_by ? badge("retried") : badge(job.status);
  const doubt = job.finished_at && job.effect === "in_doubt" && badge("paused", "in doubt");
  const badges = h(".row", status, doubt, job.already && badge("already"));
  const task = [
    h("a.line", { href }, job.position && h("span.muted", `${job.position}. `), values ?? job.task),
    h("p.line.small.muted", outcome ?? job.hint),
  ];
  const cells = [badges, task, job.worker, job.step_count, runTime(job), when(job.created_at)];
  return { href, cells };
}

function nothingFound(query) {
  if (Object.keys(query).length) return empty("No such jobs", "Try another filter.");
  const submit = h("a", { href: "#/new" }, "Submit one here");
  return empty("No jobs yet", submit, ", or run ", h("code", 'deskq submit "a task"'), ".");
}
