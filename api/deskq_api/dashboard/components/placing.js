// The fields that say where and how a job runs, for every form that makes jobs.

import { get, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { numberIn, plural, textIn } from "../lib/format.js";
import { refusalOf } from "../lib/refusals.js";
import { wordsIn } from "../lib/templates.js";
import { button } from "./parts.js";
import { session } from "./session.js";

const NAMED_FILES = 5;

export const placingDefaults = () => ({
  launch: "",
  pool: session.key.pools?.[0] ?? "default",
  profile: "",
  sites: "",
  max_steps: "",
  files: {},
});

export async function suggestions() {
  const [workers, profiles] = await Promise.all([get("/v1/workers"), get("/v1/profiles")]);
  return {
    pools: [...new Set(workers.items.flatMap((worker) => worker.pools))],
    profiles: profiles.items.map((profile) => profile.name),
    offers: workers.items.flatMap((worker) => worker.offers),
  };
}

const datalist = (id, names) =>
  h(
    "datalist",
    { id },
    names.map((value) => h("option", { value })),
  );

export const placingFields = (form, { pools, profiles }) => [
  h(
    ".fields",
    form.input("launch", "Open first", { help: "editor, browser or a URL" }),
    form.input("profile", "Profile", { list: "profiles", help: "A kept sign-in" }),
    form.input("sites", "Only these sites", { help: "Beside those opened first. * for all" }),
    form.input("pool", "Pool", { list: "pools", required: true }),
    form.input("max_steps", "Steps at most", { type: "number", min: 1, placeholder: "20" }),
  ),
  datalist("pools", pools),
  datalist("profiles", profiles),
  attachments(form),
  form.option("approval", "Ask me before each action"),
  form.option("questions", "Let the agent ask me questions"),
  form.option("collect", "Bring back the files in the job's folder"),
];

function attachments(form) {
  async function attach(chosen) {
    for (const file of chosen) {
      const id = await upload(file);
      form.set({ files: { ...form.values.files, [file.name]: id } });
    }
  }
  const names = Object.keys(form.values.files);
  const listed = names.length > NAMED_FILES ? plural(names.length, "file") : names.join(", ");
  const help = names.length ? `Attached: ${listed}` : "They are put in the job's folder";
  return [
    form.files("files", "Attachments", attach, { multiple: true, help }),
    names.length > 0 &&
      h(
        "p",
        button("Take them off", () => form.set({ files: {} })),
      ),
  ];
}

/** An application's name may have a dot, so only the workers can tell it from half an address. */
export function launchIn(text, { offers }, field = "launch") {
  const targets = wordsIn(text);
  const isHalf = (each) => /^[\w-]+(\.[\w-]+)+$/.test(each) && !offers.includes(`app:${each}`);
  const half = targets.find(isHalf);
  if (half) throw refusalOf(field, `needs https:// or http:// before ${half}`);
  return targets;
}

export const placing = (values, suggested) => ({
  launch: launchIn(values.launch, suggested),
  pool: values.pool.trim(),
  profile: textIn(values.profile),
  sites: values.sites.trim() ? wordsIn(values.sites) : null,
  max_steps: numberIn(values.max_steps), // if it is left out, a record's lines raise it
  files: Object.keys(values.files).length ? values.files : null,
  approval: values.approval ? "each" : "none",
  tools: values.questions ? ["*", "ask_user"] : null,
  collect: values.collect ? ["**"] : null,
});
