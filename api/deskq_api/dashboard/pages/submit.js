// The form for a new job, for a batch with one task on each line, or for an edited copy of a job.

import { get, path, post, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { draftForm } from "../components/forms.js";
import { heading, notice, submitButton } from "../components/parts.js";
import { placing, placingDefaults, placingFields, suggestions } from "../components/placing.js";

// What a copy keeps of its original, beside the fields of the form.
const KEPT = `on_worker priority model timeout_seconds expires_in_seconds max_tokens_total max_cost
  key lookup lookup_after_seconds max_attempts by_person decision_timeout_seconds output_schema
  lock lock_limit expect metadata`;
const MAY_REPEAT = "The job has acted, and its copy may repeat what it did. Submit it?";

export function submitPage({ from }) {
  let form, original, suggested;

  async function load() {
    suggested = await suggestions();
    original ??= from && (await get(path`/v1/jobs/${from}`));
    form ??= draftForm(from ?? "job", original ? valuesOf(original) : blank());
  }

  async function submit(key) {
    const { task, instructions, collect, questions, batch } = form.values;
    const tools = (original?.tools ?? ["*"]).filter((tool) => tool !== "ask_user");
    const fields = {
      ...(original && keptOf(original)),
      ...placing(form.values, suggested),
      instructions: instructions.trim() ? instructions : null,
      collect: collect ? (original?.collect ?? ["**"]) : null,
      tools: questions ? [...tools, "ask_user"] : original?.tools && tools,
      secrets: form.secrets(task, instructions),
    };
    const include_acted = original && original.effect !== "none";
    if (include_acted && !confirm(MAY_REPEAT)) return;
    const lines = task.split("\n").filter((line) => line.trim());
    const [kind, body] = batch
      ? ["batches", { jobs: lines.map((task) => ({ task })), defaults: fields }]
      : ["jobs", { task, ...fields }];
    const address = withQuery(`/v1/${kind}`, { include_acted, replaces: original?.id });
    const { id } = await post(address, body, { key });
    form.startAnew();
    location.hash = path`#/${kind}/${id}`;
  }

  const view = () => [
    heading(
      original ? "Edit and submit again" : "New job",
      original ? "It takes the original's place" : "A worker carries it out",
      h("a.button", { href: "#/sheet" }, "Run a spreadsheet"),
    ),
    original?.images && notice("paused", "Its images are not copied.", "Retry keeps them."),
    form.view(
      submit,
      form.text("task", "Task", { rows: 5, required: true, help: "In plain language" }),
      form.text("instructions", "Instructions", { rows: 2, help: "Optional rules to follow" }),
      form.secretFields(form.values.task, form.values.instructions),
      placingFields(form, suggested),
      !original && form.option("batch", "Each line is a job of its own"),
      h(".actions", submitButton("Submit")),
    ),
  ];

  return { title: "New job", load, view };
}

const blank = () => ({ ...placingDefaults(), task: "", instructions: "" });

const keptOf = (job) => Object.fromEntries(KEPT.split(/\s+/).map((name) => [name, job[name]]));

const valuesOf = (job) => ({
  task: job.task,
  instructions: job.instructions ?? "",
  launch: job.launch?.join(" ") ?? "",
  pool: job.pool,
  profile: job.profile ?? "",
  // Naming them would fence in a job that has browsed freely.
  sites: job.keeps_to_sites || job.sites.includes("*") ? job.sites.join(" ") : "",
  max_steps: String(job.max_steps),
  files: job.files ?? {},
  approval: job.approval === "each",
  questions: job.tools?.includes("ask_user"),
  collect: Boolean(job.collect),
});
