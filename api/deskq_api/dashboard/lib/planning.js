// From the spreadsheet form's values to a batch, and to what that would do.

import { PATIENT, post } from "./api.js";
import { numberIn, textIn } from "./format.js";
import { read } from "./reading.js";
import { columnsIn, secretsIn, wordsIn } from "./templates.js";

export const DOUBTS = {
  hidden: "Hidden rows",
  totals: "Totals",
  duplicates: "Repeated rows",
  rounded: "Rows with rounded cells",
  undone: "Rows that were not done",
};

export const usedColumns = ({ template, launch, lookup }) => columnsIn(template, launch, lookup);

/** What the API is asked to read. */
export function questionOf(values, source) {
  const fated = (fate) => Object.keys(DOUBTS).filter((doubt) => values[`doubt/${doubt}`] === fate);
  return {
    ...source,
    template: values.template,
    key: textIn(values.key),
    lookup: textIn(values.lookup),
    lock: textIn(values.lock),
    launch: wordsIn(values.launch),
    optional: usedColumns(values).filter((column) => values[`optional/${column}`]),
    group_by: values.group_by ? [...new Set([values.group_by, values.and_by])].filter(Boolean) : [],
    skip: fated("skip"),
    keep: fated("keep"),
    stored_values: Boolean(values.stored_values),
    first_row: numberIn(values.first_row),
    last_row: numberIn(values.last_row),
    attach: textIn(values.attach),
    attachments: textIn(values.attach) ? Object.keys(values.files) : [],
    whole: true,
  };
}

/** The first stage is asked for each {{output.NAME}} that the next one uses. */
function outputSchema({ next_template, next_launch }) {
  const names = columnsIn(next_template, next_launch).flatMap(
    (name) => name.match(/^output\.(.+)/)?.[1] ?? [],
  );
  const properties = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
  return names.length ? { type: "object", properties, required: names } : null;
}

/** All of a batch but its rows and its secrets. `placed` says where and how its jobs run. */
export function settingsOf(values, placed) {
  const { key, lookup, lock, attach, optional } = questionOf(values);
  const isTaught = values.replay === "taught";
  const own = { key, lookup, lock, lock_limit: numberIn(values.lock_limit) };
  return {
    template: values.template,
    optional,
    defaults: {
      ...placed,
      ...own,
      files: attach ? null : placed.files,
      output_schema: outputSchema(values),
    },
    replay: (!isTaught && values.replay) || null,
    taught: isTaught,
    include_acted: Boolean(key && values.include_acted),
    again: Boolean(!key && values.again),
    max_concurrent: numberIn(values.max_concurrent),
    max_cost: numberIn(values.max_cost),
    pause_after_failures: numberIn(values.pause_after_failures) ?? null,
  };
}

export function batchOf(settings, reading, files, secrets) {
  const { rows, row_numbers, line_numbers, attached } = reading;
  return {
    ...settings,
    defaults: { ...settings.defaults, secrets },
    rows,
    row_numbers,
    line_numbers: line_numbers.length ? line_numbers : null,
    row_files: attached.length ? attached.map((name) => ({ [name]: files[name] })) : null,
  };
}

/** A preview needs the secrets' names, and never their values. A seed must be Base32. */
function standIns(...texts) {
  const pairs = secretsIn(...texts).map((name) => [name, "A".repeat(32)]);
  return pairs.length ? Object.fromEntries(pairs) : null;
}

/** The file's reading. With it comes its `plan`, which says what earlier jobs mean for its rows, or
 * else the `refusal` that starting it would meet. */
export async function foresee({ question, settings, files, next }) {
  const reading = await read(question);
  if (reading.errors.length || !settings) return reading;
  const preview = (batch) => post("/v1/batches/preview", batch, PATIENT);
  const refused = (prefix) => (error) => {
    if (error.isUncertain) throw error;
    reading.refusal ??= Object.assign(error, { prefix });
  };
  const secrets = standIns(settings.template, settings.defaults.lookup);
  reading.plan = await preview(batchOf(settings, reading, files, secrets)).catch(refused(""));
  if (next) {
    const outputs = settings.defaults.output_schema?.required.map((name) => [
      `output.${name}`,
      "1",
    ]);
    const rows = [{ ...reading.rows[0], ...Object.fromEntries(outputs ?? []) }];
    const defaults = { ...next.defaults, secrets: standIns(next.template) };
    await preview({ ...next, defaults, rows }).catch(refused("In the next stage: "));
  }
  return reading;
}
