// Work that is submitted at set times.

import { path, post, timeZone } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural, when } from "../lib/format.js";
import { draftForm } from "../components/forms.js";
import { actionButton, pauseAndResume, submitButton } from "../components/parts.js";
import { placing, placingDefaults, placingFields, suggestions } from "../components/placing.js";
import { removal, settingsPage } from "../components/settings.js";

export function schedulesPage() {
  let form, suggested;

  async function load() {
    const blank = { name: "", cron: "", timezone: timeZone(), task: "" };
    form ??= draftForm("schedule", { ...placingDefaults(), ...blank });
    suggested = await suggestions();
  }

  async function add(key) {
    const { name, cron, timezone, task } = form.values;
    const job = { task, ...placing(form.values, suggested), secrets: form.secrets(task) };
    await post("/v1/schedules", { name, cron, timezone, job }, { key });
    form.startAnew();
  }

  return settingsPage("schedules", {
    about: "Jobs and batches that are submitted again and again",
    ifNone: "Add one below.",
    headings: { Schedule: "main", Next: "wide number", Actions: "controls" },
    cells: (schedule) => [
      [
        h("p.line", h("b", schedule.name), " ", schedule.title),
        h("p.prose.small.muted", `${schedule.cron} in ${schedule.timezone}`, lastRun(schedule)),
        schedule.problem && h("p.prose.small.problem", schedule.problem),
        schedule.failed_runs > 0 && h("p.small.problem", failures(schedule)),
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
        h(".actions", submitButton("Add")),
      ),
  });
}

const failures = ({ failed_runs: runs }) =>
  runs === 1 ? "Its last run failed." : `Its last ${plural(runs, "run")} failed.`;

function lastRun({ last_run: id, last_at }) {
  const href = id?.startsWith("batch_") ? path`#/batches/${id}` : path`#/jobs/${id}`;
  return id && [` · last due ${when(last_at)} · `, h("a", { href }, "Its latest run")];
}

function controls({ name, paused }) {
  const steer = (order) => post(path`/v1/schedules/${name}/${order}`);
  return [
    actionButton("Run now", () => confirm(`Run ${name} now?`) && steer("run")),
    pauseAndResume(
      paused,
      () => steer("pause"),
      () => steer("resume"),
    ),
    removal("Remove", `Remove the schedule ${name}?`, path`/v1/schedules/${name}`),
  ];
}
