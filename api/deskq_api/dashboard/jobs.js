// Lists of jobs.

import { get, path } from "./api.js";
import { h } from "./dom.js";
import { ago, runTime, usage } from "./format.js";
import { badge, cause, empty, filters, heading, pager, table } from "./parts.js";

export const PAGE_ITEMS = 50;

export function jobsPage(query) {
  let page;
  return {
    title: "Jobs",
    async load() {
      page = await get("/v1/jobs", { ...query, limit: PAGE_ITEMS });
    },
    view: (summary) => [
      heading("Jobs", `So far: ${usage(summary.usage)}`),
      jobList("#/jobs", query, summary, page),
    ],
  };
}

export function jobList(base, query, figures, page) {
  const headings = { Status: "narrow", Task: "main", Worker: "wide", Steps: "wide number" };
  Object.assign(headings, { Took: "wide number", Submitted: "wide number" });
  return [
    filters(base, query, figures),
    page.items.length ? table(headings, page.items.map(row)) : nothingFound(query),
    pager(base, query, page.next_cursor),
  ];
}

function row(job) {
  const href = path`#/jobs/${job.id}`;
  const outcome = job.error ? `${cause(job.error.code)}: ${job.error.message}` : job.answer;
  const task = [
    h("a.line", { href }, job.position && h("span.muted", `${job.position}. `), job.task),
    h("p.line.small.muted", outcome ?? job.hint),
  ];
  return {
    href,
    cells: [badge(job.status), task, job.worker, job.step_count, runTime(job), ago(job.created_at)],
  };
}

function nothingFound(query) {
  if (Object.keys(query).length) return empty("No such jobs", "Try another filter.");
  const submit = h("a", { href: "#/new" }, "Submit one here");
  return empty("No jobs yet", submit, ", or run ", h("code", 'deskq submit "a task"'), ".");
}
