// The form for a step that waits for a person.

import { now, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { details, duration, words } from "../lib/format.js";
import { action, redraw } from "../lib/live.js";
import { button, notice } from "./parts.js";
import { picture } from "./screen.js";

const ARMING_MS = 700;
const TITLES = {
  approval: "Approve this action?",
  safety_check: "The provider asks for a safety check",
  question: "The agent has a question",
};

/** A form is disabled for a moment when it appears or moves, so that a click that was meant for
 * something else approves nothing. */
export function decisionForms() {
  const forms = new Map();

  function armLater(form) {
    form.isArmed = false;
    clearTimeout(form.timer);
    form.timer = setTimeout(() => {
      form.isArmed = true;
      redraw();
    }, ARMING_MS);
  }

  /** Once the drawing under way is done, and before any click can come. */
  function checkPlace(key, form) {
    const box = document.getElementById(key)?.getBoundingClientRect();
    const place = box && Math.round(box.bottom + scrollY);
    if (place === form.place) return;
    form.place = place;
    armLater(form);
    redraw();
  }

  return (job) => {
    const key = `${job.id}/${job.pending.step}`;
    if (!forms.has(key)) forms.set(key, {});
    queueMicrotask(() => checkPlace(key, forms.get(key)));
    return decisionForm(job, key, forms.get(key).isArmed);
  };
}

export function messageField({ isAnswer = false } = {}) {
  const label = isAnswer ? "Your answer" : "A message for the agent (optional)";
  const field = { name: "message", required: isAnswer, autocomplete: "off" };
  return h("input", { ...field, placeholder: label, "aria-label": label });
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
  const isSeen = Boolean(picture(pending.screenshot).url);
  const left = Math.max(0, Date.parse(pending.expires_at) - now());
  return h(
    "form.decision",
    { key, id: key, onsubmit },
    h("h2", TITLES[pending.kind]),
    pending.kind === "safety_check" && notice("failed", "Warning:", pending.message),
    pending.note && h("blockquote.prose", pending.note),
    isQuestion
      ? h("p.proposal.prose", pending.message)
      : h("p.proposal", h("b", words(pending.tool)), " ", h("code.prose", details(pending))),
    h(
      ".row.wrap",
      messageField({ isAnswer: isQuestion }),
      h(
        "fieldset.row",
        { disabled: !isArmed },
        isQuestion
          ? h("button.primary", "Answer")
          : h("fieldset", { disabled: !isSeen }, button("Approve", decide("approve"), "primary")),
        button("Refuse", decide("refuse"), "danger"),
      ),
    ),
    h("p.small.muted", `Without a decision, the job fails in ${duration(left)}.`),
  );
}
