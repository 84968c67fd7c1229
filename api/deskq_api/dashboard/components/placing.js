// The fields that say where and how a job runs, for a job's form and a spreadsheet's.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { numberIn, wordsIn } from "./forms.js";
import { session } from "./session.js";

export const placingDefaults = () => ({
  launch: "",
  pool: session.key.pools?.[0] ?? "default",
  profile: "",
  sites: "",
  max_steps: "20",
  approval: false,
});

export async function suggestions() {
  const [workers, profiles] = await Promise.all([get("/v1/workers"), get("/v1/profiles")]);
  return {
    pools: [...new Set(workers.items.flatMap((worker) => worker.pools))],
    profiles: profiles.items.map((profile) => profile.name),
  };
}

const option = (value) => h("option", { value });

export const placingFields = (form, suggested) => [
  h(
    ".fields",
    form.input("launch", "Open first", { help: "editor, browser or a URL" }),
    form.input("profile", "Profile", { list: "profiles", help: "A kept sign-in" }),
    form.input("sites", "Only these sites", { help: "Beside those opened first. * for all" }),
    form.input("pool", "Pool", { list: "pools", required: true }),
    form.input("max_steps", "Steps at most", { type: "number", min: 1, required: true }),
  ),
  Object.entries(suggested).map(([id, names]) => h("datalist", { id }, names.map(option))),
  form.option("approval", "Ask me before each action"),
];

export const placing = (values) => ({
  launch: wordsIn(values.launch),
  pool: values.pool.trim(),
  profile: values.profile.trim() || null,
  sites: values.sites?.trim() ? wordsIn(values.sites) : null,
  max_steps: numberIn(values.max_steps),
  approval: values.approval ? "each" : "none",
});
