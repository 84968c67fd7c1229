// The wall of workers.

import { get, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, hasEnded, plural, words } from "../lib/format.js";
import { redraw } from "../lib/live.js";
import { badge, button, empty, heading, pauseAndResume } from "../components/parts.js";
import { picture, screen, screenshotPath } from "../components/screen.js";
import { may } from "../components/session.js";

const TILES_AT_ONCE = 48;
const FIGURES = ["queued", "running", "needs_input", "completed", "failed"];

const isOffline = (worker) => worker.state === "offline";

export function fleetPage() {
  let workers, jobs;
  let shown = TILES_AT_ONCE;
  const tiles = new Map(); // each keeps its place for as long as the page is open
  const lastSeen = new Map();
  const lastJobs = new Map();

  async function load() {
    const withStatus = (status) => get("/v1/jobs", { status, limit: 1000 });
    const requests = [get("/v1/workers"), withStatus("running"), withStatus("needs_input")];
    const [listed, ...inHand] = (await Promise.all(requests)).map((page) => page.items);
    for (const [name, worker] of tiles) tiles.set(name, { ...worker, state: "offline", job: null });
    for (const worker of listed.toSorted((one, other) => isOffline(one) - isOffline(other)))
      tiles.set(worker.name, worker);
    workers = [...tiles.values()];
    jobs = new Map(inHand.flat().map((job) => [job.id, job]));
    // A job that a worker has lost may have ended on another's desktop.
    const unknown = workers
      .slice(0, shown)
      .filter((each) => each.last_job && !each.job && !lastJobs.has(each.last_job));
    await Promise.all(unknown.map(({ last_job }) => noteIfEnded(last_job)));
  }

  async function noteIfEnded(id) {
    const job = await get(path`/v1/jobs/${id}`).catch((error) => error.status === 404 && {});
    if (job && (hasEnded(job) || !job.id)) lastJobs.set(id, job);
  }

  /** The picture before stays up until the next has arrived, if it is of the same job. */
  function latestScreen(worker, job) {
    const isOwn = lastJobs.get(worker.last_job)?.worker === worker.name;
    const hasOne = job ? job.step_count > 0 : isOwn && !worker.job;
    const source = hasOne && screenshotPath(worker.last_job, job?.step_count);
    if (source && picture(source).url) lastSeen.set(worker.name, { source, of: worker.last_job });
    const seen = lastSeen.get(worker.name);
    if (!seen || seen.of !== worker.last_job)
      return h(".screen.blank", job ? "Starting" : "No screen");
    const pending = seen.source === source && job?.pending;
    return screen(seen.source, `The screen of ${worker.name}`, pending);
  }

  function tile(worker) {
    const job = jobs.get(worker.job);
    const state = job?.pending ? "needs_input" : worker.state;
    const steer = (order) => () => post(path`/v1/workers/${worker.name}/${order}`);
    const href = worker.last_job && path`#/jobs/${worker.last_job}`;
    const size = worker.screen && `${worker.screen.width}×${worker.screen.height}`;
    const about = [worker.host, size, `pool ${worker.pools.join(", ")}`, `model ${worker.model}`];
    return h(
      "article.card.flush.tile",
      { key: worker.name, class: `is-${state}`, "aria-label": worker.name },
      h(
        "a",
        { href, "aria-label": href && `The job of ${worker.name}` },
        latestScreen(worker, job),
      ),
      h(
        ".body",
        h(
          ".row",
          h("h2", worker.name),
          badge(state),
          may("admin") && pauseAndResume(worker.paused, steer("pause"), steer("resume")),
        ),
        job ? h("a.task", { href }, job.task) : h("p.task.muted", doing(worker)),
        h(
          "p.line.small.muted",
          job && `Step ${job.step_count} · `,
          about.filter(Boolean).join(" · "),
        ),
        h("p.line.small.warning.remark", remark(worker, job)),
      ),
    );
  }

  function view({ counts }) {
    const live = workers.filter((worker) => !isOffline(worker));
    const command = h("code", "deskq worker --virtual 1280x800");
    const more = () => {
      shown += TILES_AT_ONCE;
      redraw();
    };
    return [
      heading("Fleet", `${plural(live.length, "worker")} online`),
      h(".figures", FIGURES.filter((status) => status in counts).map(figure(counts))),
      workers.length
        ? h(".wall", workers.slice(0, shown).map(tile))
        : empty("No workers yet", "Start one with ", command, "."),
      workers.length > shown && h(".pager", button("Show more", more)),
    ];
  }

  return { title: "Fleet", load, view };
}

const figure = (counts) => (status) =>
  h(
    "a.card.figure",
    { href: `#/jobs?status=${status}`, class: counts[status] > 0 && status },
    h("span.muted", words(status)),
    h("b", count(counts[status])),
  );

function remark(worker, job) {
  if (isOffline(worker)) return null;
  if (job && worker.paused) return "It pauses after this job.";
  return worker.lost_at && `It died ${ago(worker.lost_at)}, and was started again.`;
}

function doing(worker) {
  if (isOffline(worker)) return `Last seen ${ago(worker.last_seen_at)}.`;
  const remarks = [
    worker.last_job && "This is how its last job ended.",
    !worker.unattended && "Each action needs approval.",
  ];
  return worker.reason ?? ["Ready.", ...remarks].filter(Boolean).join(" ");
}
