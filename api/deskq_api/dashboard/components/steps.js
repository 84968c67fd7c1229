// Steps through a job's screenshots.

import { h } from "../lib/dom.js";
import { deed, details, duration, hasEnded, sum, words } from "../lib/format.js";
import { redraw } from "../lib/live.js";
import { badge, bar, button, card, empty } from "./parts.js";
import { afterPath, captioned, picture, screen, screenshotPath } from "./screen.js";

const PHASES = {
  model: "Model",
  person: "Person",
  action: "Action",
  settle: "Settling",
  capture: "Capture",
};

/** A frame is a step, or after them all the last or the live screen. Until one is chosen, the latest shows. */
export function stepViewer() {
  let chosen = null;
  let [current, last] = [0, 0];
  let finalName, followed;

  function choose(frame) {
    chosen = frame >= last ? null : Math.max(0, frame);
    redraw();
  }

  /** Only the list scrolls, as the page's scrolling would move the arrows. */
  function follow() {
    const entry = document.querySelector(".frames [aria-current]");
    if (!entry || followed === current) return;
    followed = current;
    const list = entry.closest("ol");
    const [inner, outer] = [entry, list].map((each) => each.getBoundingClientRect());
    list.scrollTop += Math.min(inner.top - outer.top, Math.max(inner.bottom - outer.bottom, 0));
  }

  function onKey(event) {
    const targets = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: last };
    if (!Object.hasOwn(targets, event.key) || event.target.matches("pre")) return;
    event.preventDefault();
    choose(targets[event.key]);
  }

  function entry(step, frame) {
    const onclick = () => choose(frame);
    const properties = { type: "button", "aria-current": frame === current, onclick };
    const summary = step
      ? [
          h(
            "span.line",
            deed(step) ?? [h("b", words(step.tool)), " ", h("span.muted", details(step))],
          ),
          step.source !== "model" && badge(step.source),
          outcome(step),
        ]
      : h("b.line", finalName);
    return h(
      "li",
      { key: frame },
      h("button", properties, h("span.ordinal", step?.number), summary),
    );
  }

  /** Nobody should approve a step while looking at another one. */
  const onlyBesideItsScreen = (decision) => [
    h("fieldset", { disabled: current !== last }, decision),
    current !== last &&
      h(
        "p.back",
        button("Show the step that waits", () => choose(last)),
      ),
  ];

  function view(job, steps, decision, live) {
    const frames = live || (hasEnded(job) && job.started_at) ? [...steps, null] : steps;
    finalName = live ? "Live" : "Last screen";
    if (!frames.length)
      return !hasEnded(job) && empty("No steps yet", "They appear here as they are taken.");
    last = frames.length - 1;
    current = chosen ?? last;
    queueMicrotask(follow);
    const sourceOf = (frame) => screenshotPath(job.id, frames[frame]?.number);
    for (const near of [current - 1, current + 1]) if (frames[near]) picture(sourceOf(near));
    const step = frames[current];
    const arrow = (label, sign, frame) =>
      h(
        "button",
        // Not `disabled`, which would take the focus away.
        { "aria-label": label, "aria-disabled": !(frame in frames), onclick: () => choose(frame) },
        sign,
      );
    const keys = h("p.small.muted", "Keys: ← → Home End");
    return h(
      ".viewer",
      h(
        "section.card.flush",
        h(
          ".row.toolbar",
          h("h2", step ? `Step ${step.number} of ${steps.length}` : finalName),
          (step || !live) &&
            h("a.small", { href: sourceOf(current), target: "_blank" }, "Full size"),
          arrow("Previous step", "←", current - 1),
          arrow("Next step", "→", current + 1),
        ),
        step
          ? screen(sourceOf(current), "What the model saw", step)
          : live || screen(sourceOf(current), "The screen as the job left it"),
        step && step.decision !== "waiting" && account(step),
        step?.sent &&
          step.outcome &&
          h(".body", captioned("After it", afterPath(job.id, step.number))),
      ),
      h(
        ".beside",
        decision && h(".card.attention", onlyBesideItsScreen(decision)),
        h(".card.flush.frames", h("ol", frames.map(entry)), keys),
        steps.length > 0 && card("Where the time went", timeSpent(steps)),
      ),
    );
  }

  return { view, onKey, showLatest: () => (chosen = null), showsLatest: () => chosen === null };
}

function outcome(step) {
  if (step.tool === "done" && step.arguments.success === false) return badge("failed", "gave up");
  return badge(step.outcome ?? (step.decision === "waiting" ? "needs_input" : "running"));
}

function account(step) {
  return h(
    ".body.account",
    step.note && h("blockquote.prose", step.note),
    h("p", outcome(step), " ", h("b", words(step.tool)), " ", h("code.prose", details(step))),
    h("p.prose.muted", step.decision === "approve" && "Approved. ", step.result),
    step.decided_by && h("p.small.muted", `Decided by ${step.decided_by}.`),
    step.source === "replay" && h("p.small.muted", "Replayed from earlier rows."),
    retries(step.retries),
    timeSpent([step]),
  );
}

export function retries(list) {
  const line = (retry) =>
    h("p.small.prose", badge("retry", `retry: ${words(retry.kind)}`), " ", retry.message);
  return list.map(line);
}

function timeSpent(steps) {
  const total = (phase) => sum(steps.map((step) => step.timings[`${phase}_ms`]));
  const spent = Object.keys(PHASES).map((phase) => [phase, total(phase)]);
  const key = ([phase, amount]) =>
    amount >= 1 && h("li", { class: phase }, `${PHASES[phase]} ${duration(amount)}`);
  const hasAny = spent.some(([, amount]) => amount);
  return hasAny && [bar(Object.fromEntries(spent)), h("ul.legend", spent.map(key))];
}
