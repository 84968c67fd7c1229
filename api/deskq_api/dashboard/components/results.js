// What came of a job, and what it was.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { rowNumber, size, spelt, usage, when } from "../lib/format.js";
import { badge, card, facts, grid } from "./parts.js";
import { record } from "./record.js";
import { retries } from "./steps.js";

const json = (value) => value != null && h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));

export function entries(job) {
  const cells = ({ field, typed, found, state, reason }) => [
    field ?? "Not known",
    spelt(typed),
    found == null ? h("span.muted", "Could not be read") : spelt(found),
    [badge(state), reason && h("p.small.muted", reason)],
  ];
  const headings = ["Field", "Typed", "The field held", "State"];
  return job.entries.length > 0 && card("Entries", grid(headings, job.entries.map(cells)));
}

export const rowCard = (job) =>
  job.row && card(`Row ${rowNumber(job)}`, record(job.row, job.line_numbers));

export function result(job) {
  const check = ({ passed, detail }) =>
    h("p.prose", passed ? badge("done", "passed") : badge("failed"), " ", detail);
  const file = ({ name, size: bytes, problem }) => {
    const link = { href: path`/v1/jobs/${job.id}/files/${name}`, download: "" };
    const remark = h("span.muted", problem ?? size(bytes));
    return h("p.prose", problem ? name : h("a", link, name), " ", remark);
  };
  const listed = (items) => items.length > 0 && items;
  const found = {
    Answer: job.answer && h("p.prose", job.answer),
    Output: json(job.output),
    Checks: listed(job.checks.map(check)),
    Files: listed(job.artifacts.map(file)),
    Warnings: listed(job.warnings.map((warning) => h("p.prose", warning))),
    Retries: listed(retries(job.retries)),
  };
  return Object.values(found).some(Boolean) && card("Result", facts(found));
}

export function particulars(job) {
  const link = (kind, id) => id && h("a", { href: path`#/${kind}/${id}` }, id);
  const fields = {
    Id: h("code", job.id),
    Task: h("p.prose", job.task),
    Instructions: job.instructions && h("p.prose", job.instructions),
    Batch: link("batches", job.batch),
    "Retry of": link("jobs", job.retry_of),
    "Look-up": link("jobs", job.lookup_job),
    "Looks up": link("jobs", job.looks_up),
    Lock: job.lock,
    Pool: job.on_worker ? `only ${job.on_worker}` : job.pool,
    Profile: job.profile,
    "Keeps to": job.keeps_to_sites && (job.sites.join(", ") || "no site"),
    "Submitted by": job.submitted_by,
    Opens: job.launch?.join(", "),
    Key: job.key,
    Submitted: when(job.created_at),
    Ended: job.finished_at && when(job.finished_at),
    Attempts: job.attempt > 1 && job.attempt,
    Usage: usage(job.usage),
    Metadata: json(job.metadata),
  };
  return card("Details", facts(fields));
}
