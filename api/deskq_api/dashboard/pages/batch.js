// One batch: its account, its progress and its rows.

import { evidence, tallies } from "../components/account.js";
import { ended, state } from "../components/batches.js";
import {
  actionButton,
  card,
  download,
  heading,
  notice,
  pauseAndResume,
  pauseReason,
  progress,
  recipeSteps,
} from "../components/parts.js";
import { may } from "../components/session.js";
import { get, list, now, path, post, timeZone, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, duration, hasEnded, plural, usage, when } from "../lib/format.js";
import { jobList, PAGE_ITEMS } from "./jobs.js";

const MAY_REPEAT = "Jobs that have acted may repeat what they did. Run every failed job again?";

export function batchPage(query, id) {
  let batch, page, recipe, wasOpen;
  const steer = (order, body) => post(path`/v1/batches/${id}/${order}`, body);
  const confirmed =
    (question, ...order) =>
    () =>
      confirm(question) && steer(...order);
  const link = (label, section, kind) =>
    h("a.button", { href: withQuery(`#/${section}`, { batch: id }), class: kind }, label);

  async function load() {
    const jobs = list("/v1/jobs", { ...query, batch: id }, PAGE_ITEMS);
    [batch, page] = await Promise.all([get(path`/v1/batches/${id}`), jobs]);
    wasOpen ||= !hasEnded(batch);
    const report = batch.replay_report;
    if (report?.is_learned && !report.steps.length && may("admin"))
      recipe ??= await get(path`/v1/recipes/${report.recipe}`).catch(() => ({ steps: [] }));
  }

  function resume() {
    if (!batch.max_cost || batch.usage.cost < batch.max_cost) return steer("resume");
    const limit = prompt(`It has cost ${batch.usage.cost.toFixed(2)}. Pause again at what cost?`);
    return limit && steer("resume", { max_cost: Number(limit.replace(",", ".")) || 0 });
  }

  /** They stay once it has ended, so that nothing else comes to lie under the pointer. */
  function brakes() {
    const cancel = confirmed("Cancel every job that has not ended?", "cancel");
    return [
      pauseAndResume(batch.paused_at === id, () => steer("pause"), resume, !hasEnded(batch)),
      actionButton("Cancel", cancel, "danger", { disabled: hasEnded(batch) }),
    ];
  }

  function nextSteps() {
    const { effects, counts } = batch;
    const settling = `Settle ${plural(effects.in_doubt, "row")} in doubt`;
    return [
      hasEnded(batch) && link("Reconcile", "reconcile"),
      link("Add a next stage", "stage"),
      effects.in_doubt > 0 && link(settling, "doubts", "primary"),
      (counts.failed > 0 || effects.none > counts.cancelled) &&
        actionButton("Retry those not done", () => steer("retry")),
      counts.failed > 0 &&
        actionButton("Retry all failed", confirmed(MAY_REPEAT, "retry", { include_acted: true })),
    ];
  }

  function view() {
    const workbook = withQuery(path`/v1/batches/${id}/results.xlsx`, { timezone: timeZone() });
    const steps = recipe?.steps ?? batch.replay_report?.steps ?? [];
    return [
      heading(batch.title, about(batch), may("submit") && wasOpen && brakes()),
      tallies(batch, query.effect),
      h(
        ".actions",
        download("Download results", workbook),
        evidence("batches", id),
        may("submit") && nextSteps(),
      ),
      notices(batch),
      h(
        ".card",
        h(".row.spread", h("b", ended(batch)), h("span.muted", usage(batch.usage))),
        progress(batch.counts),
        batch.jobs_per_minute && pace(batch),
        batch.replay_report && replay(batch.replay_report),
      ),
      steps.length > 0 && card("What deskq has learned", recipeSteps(steps)),
      jobList(path`#/batches/${id}`, query, batch, page),
    ];
  }

  return { title: "Batch", load, view };
}

function about(batch) {
  const { id, created_at, from_batch: source } = batch;
  const follows = source && [" · after ", h("a", { href: path`#/batches/${source}` }, source)];
  return [state(batch), " ", h("code", id), ` · ${when(created_at)}, ${ago(created_at)}`, follows];
}

const notices = (batch) => [
  batch.paused && notice("paused", "Paused.", pauseReason(batch.pause_reason)),
  batch.hint && notice("paused", "It stands still.", batch.hint),
  batch.lookups_due > 0 && notice("ended", `${plural(batch.lookups_due, "look-up")} to come.`),
  batch.files_missing > 0 && notice("failed", `${plural(batch.files_missing, "file")} not stored.`),
  batch.already > 0 && already(batch),
  batch.last_retry && lastRetry(batch.last_retry),
];

function pace({ jobs_per_minute: rate, counts }) {
  const left = (60_000 * (counts.queued + counts.running + counts.needs_input)) / rate;
  const end = `it should end in ${duration(left)}, at ${when(now() + left)}`;
  return left > 0 && h("p.small.muted", `At ${rate.toFixed(1)} jobs a minute, ${end}.`);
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

function replay({ replayed_steps, model_steps, requests_saved, cost_saved, misses, problem }) {
  const cost = cost_saved == null ? "" : `, and a cost of ${cost_saved.toFixed(2)}`;
  const miss = ({ rows, step, reason, region }) =>
    `${plural(rows, "row")} missed at step ${step}. ` +
    (reason ?? `The last differed in the region ${region.join(", ")}.`);
  const lines = [
    `${plural(replayed_steps, "step")} replayed and ${count(model_steps)} by the model, ` +
      `which saved about ${plural(Math.round(requests_saved), "request")}${cost}.`,
    ...misses.map(miss),
    problem,
  ];
  return lines.map((line) => line && h("p.small.prose.muted", line));
}
