// One job: what waits, its steps, and what came of it.

import { get, path, post, withQuery } from "../lib/api.js";
import { decisionForms } from "../components/decisions.js";
import { liveDesktop } from "../components/desktop.js";
import { h } from "../lib/dom.js";
import { ago, hasEnded, runTime, size, usage, when } from "../lib/format.js";
import { actionButton, badge, card, cause, facts, heading, notice } from "../components/parts.js";
import { may } from "../components/session.js";
import { retries, stepViewer } from "../components/steps.js";

export function jobPage(_, id) {
  let job;
  let steps = [];
  let hasTaught = false;
  const viewer = stepViewer();
  const form = decisionForms();
  const desktop = liveDesktop(id, () => (hasTaught = job.taught));

  async function load() {
    const fresh = await get(path`/v1/jobs/${id}`);
    const settled = steps.filter((step) => step.outcome);
    if (fresh.step_count > settled.length) {
      const { items } = await get(path`/v1/jobs/${id}/steps`, { cursor: settled.length });
      steps = [...settled, ...items];
    }
    if (fresh.pending && fresh.pending.step !== job?.pending?.step) viewer.showLatest();
    job = fresh;
    if (hasTaught && job.status === "completed") await goOnTeaching(job);
  }

  function view() {
    const status = job.cancel_requested && !hasEnded(job) ? "cancelling" : job.status;
    const about = [job.worker, runTime(job), `submitted ${ago(job.created_at)}`].filter(Boolean);
    const hasDesktop = ["running", "needs_input"].includes(status);
    const isLive = job.status === "running" || job.taken_over;
    const decision =
      status === "needs_input" && may("review") && (job.taken_over ? desktop.form(job) : form(job));
    const stepsView = viewer.view(job, steps, decision, isLive && desktop.screen());
    desktop.watch(isLive && viewer.showsLatest() && (job.taken_over || !document.hidden));
    const takeOver = hasDesktop && may("review") && desktop.takeOverButton(job);
    const subtitle = [badge(status), " ", about.join(" · ")];
    return [
      heading(job.task, subtitle, takeOver, may("submit") && control(job)),
      job.hint &&
        notice("paused", job.status === "queued" ? "Still queued." : "Held up.", job.hint),
      job.error && notice("failed", `${cause(job.error.code)}.`, job.error.message),
      hasEnded(job) && account(job),
      job.artifacts.map(
        ({ name, problem }) => problem && notice("failed", `${name} was not stored:`, problem),
      ),
      stepsView,
      h(".panels", result(job), record(job)),
    ];
  }

  return { title: "Job", load, view, onKey: viewer.onKey, leave: desktop.leave };
}

/** To the row that is next for the teacher, or else to what has been learned. */
async function goOnTeaching({ batch: id }) {
  const batch = await get(path`/v1/batches/${id}`);
  const status = ["needs_input", "running", "queued"].find((each) => batch.counts[each]);
  const isNeeded = status === "needs_input" || (status && !batch.replay_report.is_learned);
  const { items } = isNeeded ? await get("/v1/jobs", { batch: id, status, limit: 1 }) : {};
  if (items?.length === 0) return goOnTeaching({ batch: id }); // it has just moved on
  location.hash = items ? path`#/jobs/${items[0].id}` : path`#/batches/${id}`;
}

function account({ effect, settlements, lookup_due }) {
  const last = settlements.at(-1);
  if (lookup_due) return notice("paused", "It is in doubt.", "Its look-up is due.");
  if (last) {
    const title = `Settled as ${effect.replace("_", " ")} by ${last.by}.`;
    return notice(effect === "in_doubt" ? "paused" : "ended", title, last.note);
  }
  const advice = "Check the application before it runs again.";
  return effect === "in_doubt" && notice("paused", "It had acted.", advice);
}

function control(job) {
  if (!hasEnded(job))
    return actionButton("Cancel", () => post(path`/v1/jobs/${job.id}/cancel`), "danger");
  if (job.looks_up || job.withdrawn) return null;
  if (job.retried_by)
    return h("a.button", { href: path`#/jobs/${job.retried_by}` }, "Open its retry");
  const retry = async () => {
    const force = job.effect !== "none";
    if (force && !confirm("This job has acted, and may repeat what it did. Run it again?")) return;
    const made = await post(withQuery(path`/v1/jobs/${job.id}/retry`, { force }));
    location.hash = path`#/jobs/${made.id}`;
  };
  const edit = h("a.button", { href: withQuery("#/new", { from: job.id }) }, "Edit");
  return [job.status !== "completed" && edit, actionButton("Retry", retry)];
}

const json = (value) => value != null && h("pre", JSON.stringify(value, null, 2));

function result(job) {
  const check = ({ passed, detail }) =>
    h("p.prose", passed ? badge("done", "passed") : badge("failed"), " ", detail);
  const file = ({ name, size: bytes, problem }) => {
    const link = { href: path`/v1/jobs/${job.id}/files/${name}`, download: true };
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

function record(job) {
  const link = (kind, id) => id && h("a", { href: path`#/${kind}/${id}` }, id);
  const fields = {
    Id: h("code", job.id),
    Task: h("p.prose", job.task),
    Instructions: job.instructions && h("p.prose", job.instructions),
    Batch: link("batches", job.batch),
    Row: json(job.row),
    "Retry of": link("jobs", job.retry_of),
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
