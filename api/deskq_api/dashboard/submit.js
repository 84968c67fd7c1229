// The form for a new job, or a batch with one task on each line.

import { get, newKey, path, post } from "./api.js";
import { h } from "./dom.js";
import { action } from "./live.js";
import { heading } from "./parts.js";

const wordsIn = (text) => text.split(/,?\s+/).filter(Boolean);

export function submitPage() {
  let pools;
  let key = newKey(); // for as long as the form is unchanged, sending it again makes no second job

  async function submit({ currentTarget }) {
    const given = Object.fromEntries(new FormData(currentTarget));
    const fields = {
      pool: given.pool,
      max_steps: Number(given.max_steps),
      launch: wordsIn(given.launch),
      collect: given.collect ? ["**"] : null,
      approval: given.approval ? "each" : "none",
      tools: given.questions ? ["*", "ask_user"] : null,
    };
    const lines = given.task.split("\n").filter((line) => line.trim());
    const [kind, body] = given.batch
      ? ["batches", { jobs: lines.map((task) => ({ task })), defaults: fields }]
      : ["jobs", { task: given.task, ...fields }];
    const { id } = await post(`/v1/${kind}`, body, key);
    location.hash = path`#/${kind}/${id}`;
  }

  const field = (label, control) => h("label.field", h("span", label), control);
  const option = (name, label) => h("label.option", h("input", { type: "checkbox", name }), label);
  const task = {
    name: "task",
    rows: 5,
    required: true,
    placeholder: "What should be done, in plain language",
  };

  return {
    title: "New job",
    async load() {
      const workers = (await get("/v1/workers")).items;
      pools = [...new Set(workers.flatMap((worker) => worker.pools))];
    },
    view: () => [
      heading("New job", "A worker carries it out on its desktop"),
      h(
        "form.card.form",
        { onsubmit: action(submit), oninput: () => (key = newKey()) },
        field("Task", h("textarea", task)),
        h(
          ".fields",
          field(
            "Open first",
            h("input", { name: "launch", placeholder: "editor, browser or a URL" }),
          ),
          field(
            "Pool",
            h("input", { name: "pool", value: "default", list: "pools", required: true }),
          ),
          field(
            "Steps at most",
            h("input", { name: "max_steps", type: "number", value: 20, min: 1, required: true }),
          ),
        ),
        h(
          "datalist",
          { id: "pools" },
          pools.map((value) => h("option", { value })),
        ),
        option("approval", "Ask me before each action"),
        option("questions", "Let the agent ask me questions"),
        option("collect", "Bring back the files in the job's folder"),
        option("batch", "Each line is a job of its own"),
        h(".actions", h("button.primary", "Submit")),
      ),
    ],
  };
}
