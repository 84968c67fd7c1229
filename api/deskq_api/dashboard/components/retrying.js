// What can be done with a job that has ended.

import { path, post, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { actionButton } from "./parts.js";

const MAY_REPEAT = "This job has acted, and may repeat what it did. Run it again?";

export function retryControls(job) {
  if (job.looks_up || job.withdrawn) return null;
  if (job.retried_by)
    return h("a.button", { href: path`#/jobs/${job.retried_by}` }, "Open its retry");

  const retry = (allow_sites) => async () => {
    const force = job.effect !== "none";
    const trust = job.secrets?.length ? " Its secrets can then be typed there." : "";
    const questions = [
      ...allow_sites.map((site) => `Allow ${site} for the retry?${trust}`),
      ...(force ? [MAY_REPEAT] : []),
    ];
    if (questions.length && !confirm(questions.join("\n\n"))) return;
    const made = await post(withQuery(path`/v1/jobs/${job.id}/retry`, { force }), { allow_sites });
    location.hash = path`#/jobs/${made.id}`;
  };
  return [
    job.status !== "completed" &&
      h("a.button", { href: withQuery("#/new", { from: job.id }) }, "Edit"),
    actionButton("Retry", retry([])),
    job.refused_sites.map((site) => actionButton(`Allow ${site} and retry`, retry([site]), "long")),
  ];
}
