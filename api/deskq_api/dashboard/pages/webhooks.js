// Addresses that are told of events.

import { path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { draftForm } from "../components/forms.js";
import { actionButton, submitButton } from "../components/parts.js";
import { removal, settingsPage, shownOnce } from "../components/settings.js";

const EVENTS = {
  "job.ended": "A job has ended",
  "job.settled": "A job's effect has been settled",
  "job.needs_input": "A job waits for a person",
  "batch.ended": "A batch has ended",
  "batch.paused": "A batch has paused",
  "worker.unhealthy": "A worker is unhealthy",
  "schedule.skipped": "A schedule has submitted nothing",
};

export function webhooksPage() {
  let made;
  const form = draftForm("webhook", { url: "", "batch.ended": true });
  const events = () => Object.keys(EVENTS).filter((event) => form.values[event]);

  async function add(key) {
    made = await post("/v1/webhooks", { url: form.values.url.trim(), events: events() }, { key });
    form.startAnew();
  }

  return settingsPage("webhooks", {
    about: "Other systems that are told what happens",
    ifNone: "Add one below.",
    headings: { Address: "main", Undelivered: "wide number", Actions: "controls" },
    cells: ({ id, url, events, waiting, dropped, deliveries: [latest] }) => [
      [
        h("b.line", url),
        h("p.line.small.muted", events.join(", ")),
        latest && h("p.prose.small", { class: latest.problem ? "problem" : "muted" }, told(latest)),
      ],
      `${count(waiting)} waiting, ${count(dropped)} dropped`,
      [
        actionButton("Send a test", () => post(path`/v1/webhooks/${id}/test`)),
        removal("Remove", `Remove the webhook for ${url}?`, path`/v1/webhooks/${id}`),
      ],
    ],
    below: () =>
      form.view(
        add,
        h("h2", "A new webhook"),
        form.input("url", "Address", { required: true, placeholder: "https://" }),
        Object.entries(EVENTS).map(([event, label]) => form.option(event, label)),
        h(".actions", submitButton("Add", { disabled: !events().length })),
        made && shownOnce("the secret that signs its deliveries", made.secret),
      ),
  });
}

const told = ({ at, type, problem }) => `${when(at)}, ${type}: ${problem ?? "delivered"}`;
