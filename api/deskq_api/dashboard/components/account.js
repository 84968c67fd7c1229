// What is known of rows' work in the application, and a person's word on it.

import { path, post, timeZone, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, hasEnded } from "../lib/format.js";
import { badge, download, notice } from "./parts.js";

const EFFECTS = {
  confirmed: "confirmed",
  claimed: "claimed",
  in_doubt: "in doubt",
  none: "not done",
};
const MEANINGS = {
  confirmed: "Seen in the application",
  claimed: "On the model's word",
  in_doubt: "Acted, and may be there",
  none: "Left nothing in the application",
};
const SETTLERS = { lookup: "its look-up", reconciliation: "a reconciliation" };

/** Where the status alone would mislead. */
export function effectBadge(job) {
  const isPlain = job.effect === "claimed" || (job.effect === "none" && !job.settlements.length);
  return hasEnded(job) && !isPlain && badge(job.effect, EFFECTS[job.effect]);
}

export const evidence = (kind, id) =>
  download(
    "Download evidence",
    withQuery(path`/v1/${kind}/${id}/export.zip`, { timezone: timeZone() }),
  );

/** A batch's ended rows, by effect. Each leads to its rows. */
export function tallies({ id, effects }, chosen) {
  const tally = ([effect, name]) =>
    h(
      "a.card.figure",
      {
        href: withQuery(path`#/batches/${id}`, { effect }),
        class: effects[effect] > 0 && effect,
        "aria-current": effect === chosen,
      },
      h("span.muted", name),
      h("b", count(effects[effect])),
      h("span.small.muted", MEANINGS[effect]),
    );
  return h("nav.figures.tallies", { "aria-label": "Account" }, Object.entries(EFFECTS).map(tally));
}

export function settled({ effect, settlements }) {
  const last = settlements.at(-1);
  const title = `Settled as ${EFFECTS[effect]} by ${SETTLERS[last?.how] ?? last?.by}.`;
  return last && notice(effect, title, last.note);
}

/** It is refused if anyone has settled the job since it was read. */
export const settle = (job, done, note) =>
  post(path`/v1/jobs/${job.id}/resolve`, { done, note, settlements_seen: job.settlements.length });
