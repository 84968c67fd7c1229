// Every step that waits. A card keeps its place once it has been decided, so that no other slides
// under a reviewer's pointer.

import { decided, decisionForm, keyOf, stepOf } from "../components/decisions.js";
import { button, empty, heading } from "../components/parts.js";
import { screen } from "../components/screen.js";
import { may } from "../components/session.js";
import { bringIntoView } from "../lib/aiming.js";
import { list, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural, rowNumber } from "../lib/format.js";
import { redraw } from "../lib/live.js";

const CARDS_AT_ONCE = 50;

const askedAt = (job) => Date.parse(job.pending.expires_at) - job.decision_timeout_seconds * 1000;
const elementOf = (key) => document.getElementById(`card/${key}`);

export function waitingPage() {
  const cards = new Map();
  let shown = CARDS_AT_ONCE;
  let ownKey; // of the card that the user has just decided, until the next is in view

  async function load() {
    const { items } = await list("/v1/jobs", { status: "needs_input" });
    const keys = new Set(items.map(keyOf));
    const gone = [...cards].filter(([key, card]) => !keys.has(key) && !card.isSettled);
    await Promise.all(gone.map(([key, card]) => close(key, card)));
    for (const job of items.sort((one, other) => askedAt(one) - askedAt(other)))
      cards.set(keyOf(job), { job });
  }

  async function close(key, card) {
    card.step = await stepOf(card.job);
    card.height ??= elementOf(key)?.getBoundingClientRect().height;
    Object.assign(card, { isClosed: true, isSettled: !card.step || Boolean(card.step.outcome) });
  }

  function goToNext() {
    if (!cards.get(ownKey)?.isClosed || document.activeElement.matches("input")) return;
    const keys = [...cards.keys()];
    const place = keys.indexOf(ownKey);
    const next = [...keys.slice(place), ...keys].find((key) => !cards.get(key).isClosed);
    if (!next) return;
    if (!elementOf(next)) return showMore();
    ownKey = null;
    bringIntoView(elementOf(next));
  }

  function entry([key, { job, isClosed, step, height }]) {
    const href = path`#/jobs/${job.id}`;
    const form = () => decisionForm(job, (isOwn) => (ownKey = isOwn && key));
    const next = () =>
      job.taken_over ? h("a.button", { href }, "Open its desktop") : may("review") && form();
    const about = [job.worker, job.batch && `row ${rowNumber(job)}`, `step ${job.pending.step}`];
    return h(
      "article.card.flush.waiting",
      { key, id: `card/${key}`, tabindex: -1, style: { height: height ? `${height}px` : "" } },
      h(
        "a",
        { href: job.pending.screenshot, target: "_blank", "aria-label": "Enlarge the screenshot" },
        screen(job.pending.screenshot, "What the model saw", job.pending),
      ),
      h(
        ".body",
        h("p.small.muted", about.filter(Boolean).join(" · ")),
        h("a.prose", { href }, job.task),
        job.instructions && h("p.prose.muted", h("b", "Instructions: "), job.instructions),
        isClosed ? decided(job, step) : next(),
      ),
    );
  }

  function clearDecided() {
    for (const [key, card] of cards) if (card.isClosed) cards.delete(key);
    redraw();
  }

  function showMore() {
    shown += CARDS_AT_ONCE;
    redraw();
  }

  function view() {
    const open = [...cards.values()].filter((card) => !card.isClosed).length;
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

  return { title: "Waiting", load, view, onDrawn: goToNext };
}
