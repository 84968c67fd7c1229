// Every step that waits. A card keeps its place once it has been decided, so that no other slides
// under a reviewer's pointer.

import { get, path } from "../lib/api.js";
import { decisionForms } from "../components/decisions.js";
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { redraw } from "../lib/live.js";
import { button, empty, heading, notice } from "../components/parts.js";
import { screen } from "../components/screen.js";
import { may } from "../components/session.js";

const CARDS_AT_ONCE = 50;
const VERDICTS = { approve: "Approved", refuse: "Refused", answer: "Answered" };

const keyOf = (job) => `${job.id}/${job.pending.step}`;
const askedAt = (job) => Date.parse(job.pending.expires_at) - job.decision_timeout_seconds * 1000;

export function waitingPage() {
  const cards = new Map();
  const form = decisionForms();
  let shown = CARDS_AT_ONCE;

  async function load() {
    const waiting = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await get("/v1/jobs", { status: "needs_input", limit: 1000, cursor });
      waiting.push(...page.items);
      cursor = page.next_cursor;
    }
    const keys = new Set(waiting.map(keyOf));
    const gone = [...cards].filter(([key, card]) => !keys.has(key) && !card.isSettled);
    await Promise.all(gone.map(([key, card]) => close(key, card)));
    for (const job of waiting.sort((one, other) => askedAt(one) - askedAt(other)))
      cards.set(keyOf(job), { job });
  }

  async function close(key, card) {
    const { id, pending } = card.job;
    const cursor = pending.step - 1;
    const steps = await get(path`/v1/jobs/${id}/steps`, { cursor }).catch(() => {});
    const step = steps?.items[0];
    const verdict = `${VERDICTS[step?.decision] ?? "Decided"} by ${step?.decided_by}.`;
    card.height ??= document.getElementById(`card/${key}`)?.getBoundingClientRect().height;
    card.ending = [step?.decided_by ? verdict : "It no longer waits.", step?.result];
    card.isSettled = !step || Boolean(step.outcome);
  }

  function entry([key, { job, ending, height }]) {
    const href = path`#/jobs/${job.id}`;
    const next = () =>
      job.taken_over ? h("a.button", { href }, "Open its desktop") : may("review") && form(job);
    return h(
      "article.card.flush.waiting",
      { key, id: `card/${key}`, style: { height: height ? `${height}px` : "" } },
      h(
        "a",
        { href: job.pending.screenshot, target: "_blank", "aria-label": "Enlarge the screenshot" },
        screen(job.pending.screenshot, "What the model saw", job.pending),
      ),
      h(
        ".body",
        h("p.small.muted", `${job.worker} · step ${job.pending.step}`),
        h("a.prose", { href }, job.task),
        job.instructions && h("p.prose.muted", h("b", "Instructions: "), job.instructions),
        ending ? notice("ended", ...ending) : next(),
      ),
    );
  }

  function clearDecided() {
    for (const [key, card] of cards) if (card.ending) cards.delete(key);
    redraw();
  }

  function showMore() {
    shown += CARDS_AT_ONCE;
    redraw();
  }

  function view() {
    const open = [...cards.values()].filter((card) => !card.ending).length;
    const disabled = open === cards.size;
    const clear = h("fieldset", { disabled }, button("Clear decided", clearDecided));
    return [
      heading("Waiting for you", "Nothing happens on these desktops until someone decides", clear),
      [...cards].slice(0, shown).map(entry),
      cards.size > shown &&
        h(".pager", button(`Show more of ${plural(cards.size - shown, "other")}`, showMore)),
      !open && empty("Nothing is waiting", "Approvals and questions appear here."),
    ];
  }

  return { title: "Waiting", load, view };
}
