// A batch in a few words.

import { h } from "../lib/dom.js";
import { count, hasEnded, plural } from "../lib/format.js";
import { badge } from "./parts.js";

export function state(batch) {
  const doubt = hasEnded(batch) && batch.effects.in_doubt > 0 && badge("in_doubt", "in doubt");
  if (batch.cancelled && batch.counts.cancelled) return h("span.badges", badge("cancelled"), doubt);
  if (hasEnded(batch)) return doubt || badge(isWhollyDone(batch) ? "completed" : "ended");
  if (batch.paused) return badge("paused");
  return badge(["needs_input", "running"].find((status) => batch.counts[status]) ?? "queued");
}

function isWhollyDone({ counts, effects, total, already }) {
  const done = effects.claimed + effects.confirmed;
  return done === total + already || (counts.completed === total && !already && !done);
}

export function ended({ counts, effects, total }) {
  const failures =
    (counts.failed ? `, ${count(counts.failed)} failed` : "") +
    (effects.in_doubt ? `, ${plural(effects.in_doubt, "row")} in doubt` : "");
  return `${count(counts.completed + counts.failed + counts.cancelled)} of ${plural(total, "job")} ended${failures}`;
}
