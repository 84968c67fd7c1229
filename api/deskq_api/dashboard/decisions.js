// The steps that wait for a person.

import { get, path, post } from "./api.js";
import { h } from "./dom.js";
import { details, duration, words } from "./format.js";
import { action, redraw } from "./live.js";
import { button, empty, heading, notice } from "./parts.js";
import { screen } from "./screen.js";
import { may } from "./session.js";

const ARMING_MS = 700;
const TITLES = {
  approval: "Approve this action?",
  safety_check: "The provider asks for a safety check",
  question: "The agent has a question",
};

export function waitingPage() {
  let jobs;
  const form = decisionForms();
  const entry = (job, place) =>
    h(
      "article.card.flush.waiting",
      { key: `${job.id}/${job.pending.step}` },
      screen(job.pending.screenshot, "What the model saw", job.pending),
      h(
        ".body",
        h("p.small.muted", `${job.worker} · step ${job.pending.step}`),
        h("a.task", { href: path`#/jobs/${job.id}` }, job.task),
        job.taken_over
          ? h("a.button", { href: path`#/jobs/${job.id}` }, "Open its desktop")
          : may("review") && form(job, place),
      ),
    );
  return {
    title: "Waiting",
    async load() {
      const { items } = await get("/v1/jobs", { status: "needs_input", limit: 1000 });
      // In the order of asking, so that a new one comes in at the bottom.
      const askedAt = (job) =>
        Date.parse(job.pending.expires_at) - job.decision_timeout_seconds * 1000;
      jobs = items.sort((one, other) => askedAt(one) - askedAt(other)).slice(0, 20);
    },
    view: () => [
      heading("Waiting for you", "Nothing happens on these desktops until someone decides"),
      jobs.length
        ? jobs.map(entry)
        : empty("Nothing is waiting", "Approvals and questions appear here."),
    ],
  };
}

/** A form is disabled for a moment when it appears or moves, so that a click that was meant for
 * the one before it approves nothing. */
export function decisionForms() {
  const places = [];
  return (job, place = 0) => {
    const key = `${job.id}/${job.pending.step}`;
    if (places[place]?.key !== key) {
      const arrival = (places[place] = { key, isArmed: false });
      setTimeout(() => {
        arrival.isArmed = true;
        redraw();
      }, ARMING_MS);
    }
    return decisionForm(job, key, places[place].isArmed);
  };
}

function decisionForm({ id, pending }, key, isArmed) {
  const isQuestion = pending.kind === "question";
  const decide = (decision) =>
    action(({ currentTarget }) => {
      const message = currentTarget.closest("form").elements.message.value || null;
      return post(path`/v1/jobs/${id}/decision`, { step: pending.step, decision, message });
    });
  // Enter sends an answer, but never an approval.
  const onsubmit = isQuestion ? decide("answer") : (event) => event.preventDefault();
  const label = isQuestion ? "Your answer" : "A message for the agent (optional)";
  const left = Math.max(0, Date.parse(pending.expires_at) - Date.now());
  return h(
    "form.decision",
    { key, onsubmit },
    h("h2", TITLES[pending.kind]),
    pending.kind === "safety_check" && notice("failed", "Warning:", pending.message),
    pending.note && h("blockquote.prose", pending.note),
    isQuestion
      ? h("p.proposal.prose", pending.message)
      : h("p.proposal", h("b", words(pending.tool)), " ", h("code.prose", details(pending))),
    h(
      ".row.wrap",
      h("input", {
        name: "message",
        placeholder: label,
        "aria-label": label,
        required: isQuestion,
        autocomplete: "off",
      }),
      h(
        "fieldset.row",
        { disabled: !isArmed },
        isQuestion
          ? h("button.primary", "Answer")
          : button("Approve", decide("approve"), "primary"),
        button("Refuse", decide("refuse"), "danger"),
      ),
    ),
    h("p.small.muted", `Without a decision, the job fails in ${duration(left)}.`),
  );
}
