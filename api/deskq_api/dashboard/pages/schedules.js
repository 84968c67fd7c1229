// Work that is submitted at set times.

import { path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { draftForm } from "../components/forms.js";
import { actionButton } from "../components/parts.js";
import { placing, placingDefaults, placingFields, suggestions } from "../components/placing.js";
import { removal, settingsPage } from "../components/settings.js";

export function schedulesPage() {
  let form, suggested;

  async function load() {
    const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
    const blank = { name: "", cron: "", timezone, task: "" };
    form ??= draftForm("schedule", { ...placingDefaults(), ...blank });
    suggested = await suggestions();
  }

  async function add(key) {
    const { name, cron, timezone, task } = form.values;
    const job = { task, ...placing(form.values), secrets: form.secrets() };
    await post("/v1/schedules", { name, cron, timezone, job }, { key });
  }

  return settingsPage("schedules", {
    about: "Jobs and batches that are submitted again and again",
    ifNone: "Add one below.",
    headings: { Schedule: "main", Next: "wide number", Actions: "controls" },
    cells: (schedule) => [
      [
        h("p.line", h("b", schedule.name), " ", schedule.title),
        h("p.line.small.muted", `${schedule.cron} in ${schedule.timezone}`, lastRun(schedule)),
        schedule.problem && h("p.prose.small.problem", schedule.problem),
      ],
      schedule.paused ? "paused" : schedule.next_at && when(schedule.next_at),
      controls(schedule),
    ],
    load,
    below: () =>
      form.view(
        add,
        h("h2", "A new schedule"),
        h(
          ".fields",
          form.input("name", "Name", { required: true }),
          form.input("cron", "When", { required: true, help: "As cron: 0 7 * * MON-FRI" }),
          form.input("timezone", "Time zone", { required: true }),
        ),
        form.text("task", "Task", { rows: 3, required: true }),
        form.secretFields(form.values.task),
        placingFields(form, suggested),
        h(".actions", h("button.primary", "Add")),
      ),
  });
}

function lastRun({ last_run: id, last_at }) {
  const href = id?.startsWith("batch_") ? path`#/batches/${id}` : path`#/jobs/${id}`;
  return id && [` · last due ${when(last_at)} · `, h("a", { href }, "Its latest run")];
}

function controls({ name, paused }) {
  const steer = (order) => post(path`/v1/schedules/${name}/${order}`);
  return [
    actionButton("Run now", () => confirm(`Run ${name} now?`) && steer("run")),
    actionButton(paused ? "Resume" : "Pause", () => steer(paused ? "resume" : "pause")),
    removal("Remove", `Remove the schedule ${name}?`, path`/v1/schedules/${name}`),
  ];
}
