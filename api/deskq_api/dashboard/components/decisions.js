// The form for a step that waits for a person, and what became of it.

import { get, now, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { details, duration, words } from "../lib/format.js";
import { action } from "../lib/live.js";
import { actionButton, notice, submitButton } from "./parts.js";
import { picture } from "./screen.js";

const TITLES = {
  approval: "Approve this action?",
  safety_check: "The provider asks for a safety check",
  question: "The agent has a question",
};
const VERDICTS = { approve: "Approved", refuse: "Refused", answer: "Answered" };

/** By step, what has been typed and not sent. It outlasts whatever the page does. */
const unsent = new Map();

export const keyOf = (job) => `${job.id}/${job.pending.step}`;

export function messageField(key, { isAnswer = false } = {}) {
  const label = isAnswer ? "Your answer" : "A message for the agent (optional)";
  const oninput = ({ target }) => unsent.set(key, target.value);
  const field = { name: "message", required: isAnswer, autocomplete: "off", oninput };
  const value = unsent.get(key) ?? "";
  return h("input", { ...field, key, value, placeholder: label, "aria-label": label });
}

/** Gives `send` the message, and forgets it once that has worked. */
export async function withMessage(key, send) {
  await send(unsent.get(key) || null);
  unsent.delete(key);
}

/** `onOwn` hears that the user is deciding, and with false, that their decision was refused. */
export function decisionForm(job, onOwn) {
  const [{ id, pending }, key] = [job, keyOf(job)];
  const isQuestion = pending.kind === "question";
  const decide = (decision) => () =>
    withMessage(key, async (message) => {
      onOwn(true);
      const body = { step: pending.step, decision, message };
      await post(path`/v1/jobs/${id}/decision`, body).catch((error) => {
        onOwn(false);
        throw error;
      });
    });
  // Enter sends an answer, but never an approval.
  const onsubmit = isQuestion ? action(decide("answer")) : (event) => event.preventDefault();
  const isUnseen = !picture(pending.screenshot).url;
  const left = Math.max(0, Date.parse(pending.expires_at) - now());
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
      messageField(key, { isAnswer: isQuestion }),
      isQuestion
        ? submitButton("Answer")
        : actionButton("Approve", decide("approve"), "primary", { disabled: isUnseen }),
      actionButton("Refuse", decide("refuse"), "danger"),
    ),
    h("p.small.muted", `Without a decision, the job fails in ${duration(left)}.`),
  );
}

/** The step that waited in `job`, as it is now. */
export async function stepOf({ id, pending }) {
  const steps = await get(path`/v1/jobs/${id}/steps`, { cursor: pending.step - 1 }).catch(() => {});
  return steps?.items[0];
}

/** In the form's place, once `step` no longer waits. */
export function decided(job, step) {
  const verdict = `${VERDICTS[step?.decision] ?? "Decided"} by ${step?.decided_by}.`;
  const typed = unsent.get(keyOf(job));
  return [
    notice("ended", step?.decided_by ? verdict : "It no longer waits.", step?.result),
    typed && h("p.prose", h("b", "You had typed this, and it was not sent: "), typed),
  ];
}
