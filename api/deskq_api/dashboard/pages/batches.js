// The list of batches, and one batch with its jobs.

import { get, now, path, post, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, duration, hasEnded, plural, usage, when } from "../lib/format.js";
import { jobList, PAGE_ITEMS } from "./jobs.js";
import {
  actionButton,
  badge,
  empty,
  heading,
  notice,
  pager,
  pauseReason,
  progress,
  table,
} from "../components/parts.js";
import { may } from "../components/session.js";

export function batchesPage(query) {
  let page;
  const headings = { State: "narrow", Task: "main", Progress: "meter", Submitted: "wide number" };
  const run = h("a.button", { href: "#/sheet" }, "Run a spreadsheet");
  return {
    title: "Batches",
    async load() {
      page = await get("/v1/batches", { cursor: query.cursor, limit: PAGE_ITEMS });
    },
    view: () => [
      heading("Batches", "Many jobs, braked and reported together", may("submit") && run),
      page.items.length
        ? table(headings, page.items.map(row))
        : empty("No batches yet", "Each row of a spreadsheet becomes a job of a batch."),
      pager("#/batches", query, page.next_cursor),
    ],
  };
}

export function batchPage(query, id) {
  let batch, page;
  const steer = (order, body) => post(path`/v1/batches/${id}/${order}`, body);
  const confirmed = (question, ...order) => () => confirm(question) && steer(...order);

  function resume() {
    if (!batch.max_cost || batch.usage.cost < batch.max_cost) return steer("resume");
    const limit = prompt(`It has cost ${batch.usage.cost.toFixed(2)}. Pause again at what cost?`);
    return limit && steer("resume", { max_cost: Number(limit.replace(",", ".")) || 0 });
  }

  function controls() {
    const again = "Jobs that have acted may repeat what they did. Run every failed job again?";
    const cancel = confirmed("Cancel every job that has not ended?", "cancel");
    return [
      batch.counts.failed > 0 && [
        actionButton("Retry those that never acted", () => steer("retry")),
        actionButton("Retry all failed", confirmed(again, "retry", { include_acted: true })),
      ],
      !hasEnded(batch) && [
        batch.paused
          ? actionButton("Resume", resume, "primary")
          : actionButton("Pause", () => steer("pause")),
        actionButton("Cancel", cancel, "danger"),
      ],
    ];
  }

  return {
    title: "Batch",
    async load() {
      const jobs = get("/v1/jobs", { ...query, batch: id, limit: PAGE_ITEMS });
      [batch, page] = await Promise.all([get(path`/v1/batches/${id}`), jobs]);
    },
    view: () => [
      heading(
        batch.title,
        [state(batch), " ", h("code", id), submitted(batch)],
        download(batch),
        may("submit") && controls(),
      ),
      batch.paused && notice("paused", "Paused.", pauseReason(batch.pause_reason)),
      batch.already > 0 && already(batch),
      batch.last_retry && lastRetry(batch.last_retry),
      h(
        ".card",
        h(".row.spread", h("b", ended(batch)), h("span.muted", usage(batch.usage))),
        progress(batch.counts),
        batch.jobs_per_minute && pace(batch),
        batch.replay_report && replay(batch.replay_report),
      ),
      jobList(path`#/batches/${id}`, query, batch, page),
    ],
  };
}

const submitted = ({ created_at }) => ` · ${when(created_at)}, ${ago(created_at)}`;

function download({ id }) {
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const href = withQuery(path`/v1/batches/${id}/results.xlsx`, { timezone });
  return h("a.button", { href, download: true }, "Download results");
}

function pace({ jobs_per_minute: rate, counts }) {
  const left = (60_000 * (counts.queued + counts.running + counts.needs_input)) / rate;
  const end = `it should end in ${duration(left)}, at ${when(now() + left)}`;
  return h("p.small.muted", `At ${rate.toFixed(1)} jobs a minute, ${end}.`);
}

function already({ already: rows, changed_rows: changed }) {
  return notice(
    changed.length ? "paused" : "ended",
    `${plural(rows, "row")} left out.`,
    "Earlier jobs hold the keys. ",
    changed.length > 0 && `Changed since, and not entered again: row ${changed.join(", ")}.`,
  );
}

function lastRetry({ taken, left_acted, left_superseded }) {
  return notice(
    "ended",
    `The last retry took ${plural(taken, "row")}.`,
    left_acted > 0 && `It left ${count(left_acted)} that had acted. `,
    left_superseded > 0 && `It left ${count(left_superseded)} whose keys later jobs hold.`,
  );
}

function replay(report) {
  const { replayed_steps, model_steps, requests_saved, cost_saved, misses, problem, steps } = report;
  const cost = cost_saved == null ? "" : `, and a cost of ${cost_saved.toFixed(2)}`;
  const miss = ({ rows, step, reason, region }) =>
    `${plural(rows, "row")} missed at step ${step}. ` +
    (reason ?? `The last differed in the region ${region.join(", ")}.`);
  const taught = steps.map((step) => h("li", step));
  const lines = [
    `${plural(replayed_steps, "step")} replayed and ${count(model_steps)} by the model, ` +
      `which saved about ${plural(Math.round(requests_saved), "request")}${cost}.`,
    ...misses.map(miss),
    problem,
  ];
  return [
    lines.map((line) => line && h("p.small.muted", line)),
    taught.length > 0 && [h("h2", "What deskq has learned"), h("ol.prose", taught)],
  ];
}

function row(batch) {
  const href = path`#/batches/${batch.id}`;
  const task = [h("a.line", { href }, batch.title), h("p.line.small.muted", usage(batch.usage))];
  const meter = [progress(batch.counts), h("p.small.muted", ended(batch))];
  return { href, cells: [state(batch), task, meter, when(batch.created_at)] };
}

function state(batch) {
  if (batch.cancelled && batch.counts.cancelled) return badge("cancelled");
  if (hasEnded(batch) && batch.effects.in_doubt) return badge("paused", "in doubt");
  if (hasEnded(batch)) return badge(isWhollyDone(batch) ? "completed" : "ended");
  if (batch.paused) return badge("paused");
  return badge(["needs_input", "running"].find((status) => batch.counts[status]) ?? "queued");
}

function isWhollyDone({ counts, effects, total, already }) {
  const done = effects.claimed + effects.confirmed;
  return done === total + already || (counts.completed === total && !already && !done);
}

function ended({ counts, effects, total }) {
  const failures =
    (counts.failed ? `, ${count(counts.failed)} failed` : "") +
    (effects.in_doubt ? `, ${plural(effects.in_doubt, "row")} in doubt` : "");
  return `${count(counts.completed + counts.failed + counts.cancelled)} of ${plural(total, "job")} ended${failures}`;
}
