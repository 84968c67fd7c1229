// One job: what waits, its steps, and what came of it.

import { effectBadge, evidence, settled } from "../components/account.js";
import { decided, decisionForm, keyOf } from "../components/decisions.js";
import { liveDesktop } from "../components/desktop.js";
import { actionButton, badge, button, cause, heading, notice } from "../components/parts.js";
import { entries, particulars, result, rowCard } from "../components/results.js";
import { retryControls } from "../components/retrying.js";
import { may } from "../components/session.js";
import { stepViewer } from "../components/steps.js";
import { get, path, post, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, hasEnded, runTime } from "../lib/format.js";
import { redraw } from "../lib/live.js";

export function jobPage(_, id) {
  let job, wasOpen, hasTaught;
  let steps = [];
  // The job as it was when the step in view waited. If that is decided by anyone else, the next
  // does not take its place until the user asks for it.
  let asked, ownKey;
  const viewer = stepViewer();
  const desktop = liveDesktop(id, () => (hasTaught = job.taught));
  const isOvertaken = () => asked && asked.pending.step !== job.pending?.step;

  async function load() {
    const fresh = await get(path`/v1/jobs/${id}`);
    const settledSteps = steps.filter((step) => step.outcome);
    if (fresh.step_count > settledSteps.length) {
      const { items } = await get(path`/v1/jobs/${id}/steps`, { cursor: settledSteps.length });
      steps = [...settledSteps, ...items];
    }
    if (fresh.pending && fresh.pending.step !== job?.pending?.step) viewer.showLatest();
    job = fresh;
    wasOpen ||= !hasEnded(job);
    if (!isOvertaken() || ownKey === keyOf(asked) || job.taken_over) catchUp();
    if (hasTaught && job.status === "completed") await goOnTeaching(job);
  }

  function catchUp() {
    asked = job.pending && !job.taken_over && may("review") ? job : null;
  }

  function decision() {
    if (isOvertaken()) return decided(asked, steps[asked.pending.step - 1]);
    if (!job.pending || job.cancel_requested || !may("review")) return null;
    if (job.taken_over) return desktop.form(job);
    return decisionForm(job, (isOwn) => (ownKey = isOwn && keyOf(asked)));
  }

  function anotherWaits() {
    const show = () => {
      catchUp();
      viewer.showLatest();
      redraw();
    };
    const offer = button(`Show step ${job.pending.step}`, show);
    return notice("paused", "Another step waits.", offer);
  }

  /** They stay once the job has ended, so that nothing else comes to lie under the pointer. */
  function controls(status) {
    const cancel = () => post(path`/v1/jobs/${id}/cancel`);
    const disabled = hasEnded(job) || job.cancel_requested;
    return [
      may("review") && desktop.takeOverButton(job, ["running", "needs_input"].includes(status)),
      may("submit") && actionButton("Cancel", cancel, "danger", { disabled }),
    ];
  }

  function view() {
    const status = job.cancel_requested && !hasEnded(job) ? "cancelling" : job.status;
    const about = [job.worker, runTime(job), `submitted ${ago(job.created_at)}`].filter(Boolean);
    const isLive = job.status === "running" || job.taken_over;
    const stepsView = viewer.view(job, steps, decision(), isLive && desktop.screen(job));
    desktop.watch(isLive && viewer.showsLatest() && (job.taken_over || !document.hidden));
    const subtitle = [badge(status), " ", effectBadge(job), " ", about.join(" · ")];
    return [
      heading(job.task, subtitle, wasOpen && controls(status)),
      job.hint &&
        notice("paused", job.status === "queued" ? "Still queued." : "Held up.", job.hint),
      isOvertaken() && job.pending && anotherWaits(),
      hasEnded(job) && ending(job),
      stepsView,
      entries(job),
      h(".panels", rowCard(job), result(job), particulars(job)),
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

function ending(job) {
  const isPast = job.retried_by || job.effect === "confirmed";
  const isInDoubt = job.effect === "in_doubt" && !job.retried_by;
  const advice = job.lookup_due
    ? "Its look-up is due."
    : "Check the application before it runs again.";
  const settling = h("a.button", { href: withQuery("#/doubts", { job: job.id }) }, "Settle it");
  return [
    job.error &&
      notice(isPast ? "ended" : "failed", `${cause(job.error.code)}.`, job.error.message),
    settled(job) || (isInDoubt && notice("paused", "It had acted.", advice)),
    job.artifacts.map(
      ({ name, problem }) => problem && notice("failed", `${name} was not stored:`, problem),
    ),
    h(
      ".actions",
      evidence("jobs", job.id),
      may("submit") && [isInDoubt && settling, retryControls(job)],
    ),
  ];
}
