// The rows in doubt, one at a time. A row stays in view until the user leaves it, whoever settles it.

import { settle, settled } from "../components/account.js";
import { actionButton, card, cause, empty, heading, notice } from "../components/parts.js";
import { entries, rowCard } from "../components/results.js";
import { afterPath, captioned, picture, screenshotPath } from "../components/screen.js";
import { may } from "../components/session.js";
import { get, list, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { deed, plural, rowNumber } from "../lib/format.js";
import { refresh } from "../lib/live.js";

const ABOUT =
  "These jobs acted and did not finish well. Look in the application, and say what is there";

/** With `batch`, only that one's. With `job`, that one first. */
export function doubtsPage({ batch, job: firstId }) {
  let job, steps, figures, listed, cursor;
  let wantedId = firstId;
  let note = "";

  async function load() {
    if (!wantedId) await findNext();
    const id = wantedId;
    const [fresh, own] = await Promise.all([
      id && read(id),
      batch && get(path`/v1/batches/${batch}`),
    ]);
    const taken = id && id !== job?.id && (await stepsOf(fresh));
    if (id !== wantedId) return; // the user has gone on meanwhile
    if (id !== job?.id) [steps, note] = [taken, ""];
    [job, figures] = [fresh, own];
  }

  /** After the last, it comes round to those that were skipped. */
  async function findNext() {
    const after = (cursor) => list("/v1/jobs", { batch, effect: "in_doubt", cursor }, 1);
    let page = await after(cursor);
    if (!page.items.length && cursor) page = await after(null);
    [[listed], cursor] = [page.items, page.next_cursor];
    wantedId = listed?.id;
  }

  /** A row that another job holds has its own number, and that job may have been removed. */
  async function read(id) {
    const fresh = await get(path`/v1/jobs/${id}`).catch((error) => {
      if (error.status !== 404 || !listed) throw error;
      return { ...listed, step_count: 0 };
    });
    return listed?.already ? { ...fresh, row_number: rowNumber(listed) } : fresh;
  }

  const stepsOf = async ({ id, step_count }) =>
    step_count ? (await get(path`/v1/jobs/${id}/steps`)).items : [];

  function next() {
    wantedId = null;
    refresh();
  }

  const verdict = (done) => async () => {
    await settle(job, done, note.trim() || null);
    next();
  };

  function controls() {
    const isOpen = job.effect === "in_doubt" && !job.retried_by && wantedId === job.id;
    const more = (key) => ({ disabled: !isOpen, "aria-keyshortcuts": key });
    const oninput = ({ target }) => (note = target.value);
    const label = "A note on what you found (optional)";
    // Keyed, so that each row's buttons are new ones, which take no press that was meant for the last.
    return h(
      ".card.attention.decision",
      { key: `${job.id}/${job.settlements.length}` },
      h("h2", `Is ${job.batch ? `row ${rowNumber(job)}` : "this job's work"} in the application?`),
      h(
        ".row.wrap",
        may("submit") && [
          h("input", { value: note, oninput, placeholder: label, "aria-label": label }),
          actionButton("It is there", verdict(true), "primary", more("Y")),
          actionButton("It is not there", verdict(false), "danger", more("N")),
        ],
        h("button", { type: "button", onclick: next, "aria-keyshortcuts": "S" }, "Skip"),
      ),
      h(
        "p.small.muted",
        "Keys: Y for there, N for not there, S to skip. A row that is not there can be retried.",
      ),
    );
  }

  function onKey({ key, repeat }) {
    if (!repeat && /^[yns]$/i.test(key))
      document.querySelector(`[aria-keyshortcuts="${key.toUpperCase()}"]`)?.click();
  }

  function view(summary) {
    const { effects, partial } = figures || summary;
    const left = !partial && effects.in_doubt;
    const back = batch && h("a.button", { href: path`#/batches/${batch}` }, "Back to the batch");
    return [
      heading(left ? `${plural(left, "row")} in doubt` : "In doubt", ABOUT, back),
      job
        ? [controls(), findings(job, steps)]
        : empty("Nothing is in doubt", "Every row is accounted for."),
    ];
  }

  return { title: "In doubt", load, view, onKey };
}

function findings(job, steps) {
  const why = job.error
    ? [`${cause(job.error.code)}.`, job.error.message]
    : [`It is ${job.status}.`];
  return [
    settled(job),
    notice("ended", ...why),
    h(
      ".panels",
      rowCard(job),
      card("Its task", h("a.prose", { href: path`#/jobs/${job.id}` }, job.task)),
    ),
    h(".panels", pictures(job, steps)),
    h(".panels", lookup(job), entries(job)),
  ];
}

function pictures(job, steps) {
  const sent = steps.findLast((step) => step.sent || step.outcome === "unknown");
  const last = captioned("As the job left it", screenshotPath(job.id));
  if (!sent) return card("No step is known to have saved", last);
  const what = `step ${sent.number}${deed(sent) ? `, which ${deed(sent)}` : ""}`;
  const hasAfter = picture(afterPath(job.id, sent.number)).url; // a lost worker has sent none
  return [
    h(".card", captioned(`Before ${what}`, screenshotPath(job.id, sent.number), sent)),
    h(".card", hasAfter ? captioned("After it", afterPath(job.id, sent.number)) : last),
  ];
}

function lookup({ lookup: task, lookup_due, lookup_job, settlements }) {
  const found = settlements.findLast((each) => each.how === "lookup");
  const none = task ? "It was called off." : "It has none.";
  return card(
    "Its look-up",
    h("p", lookup_due ? "It is due, and may settle the row by itself." : (found?.note ?? none)),
    found && captioned("As the look-up left it", screenshotPath(found.by)),
    lookup_job && h("a", { href: path`#/jobs/${lookup_job}` }, "Open the look-up"),
  );
}
