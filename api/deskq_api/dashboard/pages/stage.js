// A next stage for a batch: a job for each of its rows, once that is done.

import { draftForm } from "../components/forms.js";
import { heading, submitButton } from "../components/parts.js";
import { placing, placingDefaults, placingFields, suggestions } from "../components/placing.js";
import { snippetsOf, templateField } from "../components/template.js";
import { get, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { textIn } from "../lib/format.js";
import { columnsOf } from "../lib/templates.js";

const HELP = {
  template: "What to do for a row that is done. Press a column to put its value in",
  key: "Without one, each row goes on once for this template",
  lookup: "For a job in doubt, such as: Count the payments of {{Number}}",
};

/** `template` and `launch` are those of a stage that could not be started with its sheet. */
export function stagePage({ batch: id, template = "", launch = "" }) {
  let batch, sample, form, suggested;

  async function load() {
    [batch, suggested] = await Promise.all([get(path`/v1/batches/${id}`), suggestions()]);
    sample ??= (await get("/v1/jobs", { batch: id, limit: 1 })).items[0];
    const place = sample && { pool: sample.pool, profile: sample.profile ?? "" };
    const own = { template, launch, each: "", key: "", lookup: "" };
    form ??= draftForm(`stage/${id}`, { ...placingDefaults(), ...place, ...own });
  }

  async function start(once) {
    const { template, each, key, lookup } = form.values;
    const defaults = {
      ...placing(form.values, suggested),
      key: textIn(key),
      lookup: textIn(lookup),
      secrets: form.secrets(template, lookup),
    };
    const stage = { from_batch: id, each: each || null, template, defaults };
    const made = await post("/v1/batches", stage, { key: once });
    form.startAnew();
    location.hash = path`#/batches/${made.id}`;
  }

  function view() {
    const { head, outputs, ofLists } = columnsOf(sample);
    const { each, template, lookup } = form.values;
    const others = outputs.filter((column) => column !== `output.${each}`);
    const snippets = snippetsOf([...new Set([...head, ...others, ...(ofLists.get(each) ?? [])])]);
    const lists = [...ofLists.keys()].map((name) => [name, `Each item of ${name}`]);
    return [
      heading("A next stage", ["After ", h("a", { href: path`#/batches/${id}` }, batch.title)]),
      form.view(
        start,
        lists.length > 0 && form.choice("each", "One job for", [["", "Each row"], ...lists]),
        templateField(form, "template", "Template", snippets, {
          required: true,
          help: HELP.template,
        }),
        form.secretFields(template, lookup),
        form.input("key", "Key", { help: HELP.key }),
        form.text("lookup", "Look-up", { rows: 2, help: HELP.lookup }),
        placingFields(form, suggested),
        h(".actions", submitButton("Start the stage")),
      ),
    ];
  }

  return { title: "A next stage", load, view, onEnterInField: (event) => event.preventDefault() };
}
