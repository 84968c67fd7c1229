// A next stage for a batch: a job for each of its rows, once that is done.

import { draftForm } from "../components/forms.js";
import { heading, submitButton } from "../components/parts.js";
import { placing, placingDefaults, placingFields, suggestions } from "../components/placing.js";
import { snippetsOf, templateField } from "../components/template.js";
import { get, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { columnsOf } from "../lib/templates.js";

const HELP = "What to do for a row that is done. Press a column to put its value in";

/** `template` and `launch` are those of a stage that could not be started with its sheet. */
export function stagePage({ batch: id, template = "", launch = "" }) {
  let batch, sample, form, suggested;

  async function load() {
    [batch, suggested] = await Promise.all([get(path`/v1/batches/${id}`), suggestions()]);
    sample ??= (await get("/v1/jobs", { batch: id, limit: 1 })).items[0];
    const place = sample && { pool: sample.pool, profile: sample.profile ?? "" };
    form ??= draftForm(`stage/${id}`, { ...placingDefaults(), ...place, template, launch });
  }

  async function start(key) {
    const { template } = form.values;
    const defaults = { ...placing(form.values, suggested), secrets: form.secrets(template) };
    const made = await post("/v1/batches", { from_batch: id, template, defaults }, { key });
    form.startAnew();
    location.hash = path`#/batches/${made.id}`;
  }

  function view() {
    const { head, outputs } = columnsOf(sample);
    const snippets = snippetsOf([...head, ...outputs]);
    return [
      heading("A next stage", ["After ", h("a", { href: path`#/batches/${id}` }, batch.title)]),
      form.view(
        start,
        templateField(form, "template", "Template", snippets, { required: true, help: HELP }),
        form.secretFields(form.values.template),
        placingFields(form, suggested),
        h(".actions", submitButton("Start the stage")),
      ),
    ];
  }

  return { title: "A next stage", load, view, onEnterInField: (event) => event.preventDefault() };
}
