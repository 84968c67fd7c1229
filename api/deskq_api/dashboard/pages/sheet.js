// Runs a spreadsheet: a job for each row, from a template.

import { path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural, spelt } from "../lib/format.js";
import { draftForm, numberIn, wordsIn } from "../components/forms.js";
import { action } from "../lib/live.js";
import { button, card, heading, notice } from "../components/parts.js";
import { placing, placingDefaults, placingFields, suggestions } from "../components/placing.js";
import { PATIENT, read, reader } from "../lib/reading.js";

const COLUMN = /\{\{\s*(?!\s|secret\.|totp\.|[#/]lines\b)([^{}]*[^{}\s])\s*\}\}/g;
const DOUBTS = {
  hidden: "Hidden rows",
  totals: "Totals",
  duplicates: "Repeated rows",
  rounded: "Rows with rounded cells",
  undone: "Rows that were not done",
};
const FATES = { "": "Ask me", skip: "Leave them out", keep: "Take them" };
const ENCODINGS = { "utf-8": "UTF-8", cp1252: "Excel on Windows", "utf-16": "UTF-16" };
const REPLAY = {
  "": "Off: the model does every row",
  checked: "Checked: the model looks before each save",
  full: "Full: the model only where rows differ",
};
const BLANK = { template: "", key: "", group_by: "", sheet: "", encoding: "utf-8", replay: "" };
const LIMITS = { max_concurrent: "", max_cost: "", pause_after_failures: "5" };

export function sheetPage() {
  let form, suggested;
  const [columnsFor, previewFor] = [reader(), reader()];

  async function load() {
    suggested = await suggestions();
    form ??= draftForm("sheet", { ...placingDefaults(), ...BLANK, ...LIMITS });
  }

  async function upload({ currentTarget }) {
    const [chosen] = currentTarget.files;
    if (!chosen) return;
    form.set({ file: null }); // or a failed upload would leave the last file to be started
    try {
      const { id } = await post("/v1/files", chosen, PATIENT);
      // What was said of one file does not hold for the next.
      const unanswered = Object.keys(DOUBTS).map((doubt) => [`doubt/${doubt}`, ""]);
      const source = { file: id, name: chosen.name, sheet: "", encoding: BLANK.encoding };
      form.set({ ...source, ...Object.fromEntries(unanswered) });
    } finally {
      currentTarget.value = ""; // so that the same file, once corrected, can be chosen again
    }
  }

  function usedColumns() {
    const found = [...`${form.values.template} ${form.values.launch}`.matchAll(COLUMN)];
    return [...new Set(found.map(([, column]) => column))];
  }

  function source() {
    const { file, name, encoding } = form.values;
    return file && { file, name, encoding };
  }

  function question() {
    const { values } = form;
    if (!source() || !values.template.trim()) return null;
    return {
      ...source(),
      template: values.template,
      key: values.key.trim() || null,
      launch: wordsIn(values.launch),
      sheet: values.sheet || null,
      optional: usedColumns().filter((column) => values[`optional/${column}`]),
      group_by: values.group_by ? [values.group_by] : [],
      skip: Object.keys(DOUBTS).filter((doubt) => values[`doubt/${doubt}`] === "skip"),
      keep: Object.keys(DOUBTS).filter((doubt) => values[`doubt/${doubt}`] === "keep"),
      stored_values: Boolean(values.stored_values),
    };
  }

  async function start(key) {
    const [asked, values, secrets] = [question(), { ...form.values }, form.secrets()];
    const { rows, row_numbers, line_numbers, errors } = await read({ ...asked, whole: true });
    if (errors.length) throw new Error(errors[0]);
    const batch = {
      template: asked.template,
      rows,
      row_numbers,
      line_numbers: line_numbers.length ? line_numbers : null,
      optional: asked.optional,
      defaults: { ...placing(values), key: asked.key, secrets },
      replay: values.replay || null,
      include_acted: Boolean(values.include_acted),
      again: Boolean(values.again),
      ...Object.fromEntries(Object.keys(LIMITS).map((name) => [name, numberIn(values[name])])),
    };
    const { id } = await post("/v1/batches", batch, { key, ...PATIENT });
    location.hash = path`#/batches/${id}`;
    form.set({ file: null, include_acted: false, again: false });
    return false; // the rest is kept for the corrected file, or for next month's
  }

  function insert(column) {
    const field = document.querySelector("[name=template]");
    field.setRangeText(`{{${column}}}`, field.selectionStart, field.selectionEnd, "end");
    field.focus();
    form.set({ template: field.value });
  }

  function fileFields(bySheet) {
    const { file, name } = form.values;
    const sheets = Object.keys(bySheet).map((sheet) => [sheet, sheet]);
    const chooser = { type: "file", accept: ".xlsx,.xlsm,.xls,.ods,.csv,.tsv,.txt,.json,.jsonl", value: null };
    const help = file ? `${name} is chosen` : "A workbook, or CSV";
    return h(
      ".fields",
      form.input("file", "File", { ...chooser, help, onchange: action(upload) }),
      sheets.length > 1 &&
        form.choice("sheet", "Sheet", { "": "The one that fits", ...Object.fromEntries(sheets) }),
      file && !/\.(xls[xm]?|ods)$/i.test(name) && form.choice("encoding", "Encoding", ENCODINGS),
    );
  }

  function templateFields(bySheet, doubts) {
    const columns = new Set(bySheet[form.values.sheet] ?? Object.values(bySheet).flat());
    const help = "What to do for one row. Press a column to put its value in";
    const chip = (column) => button(column, () => insert(column), "chip");
    return [
      form.text("template", "Template", { rows: 4, required: true, help }),
      h(".chips", [...columns].map(chip)),
      form.secretFields(form.values.template),
      usedColumns().map((column) => form.option(`optional/${column}`, `${column} may be empty`)),
      form.choice("group_by", "One job for", {
        "": "Each row",
        ...Object.fromEntries([...columns].map((column) => [column, `Each ${column}, with {{#lines}}`])),
      }),
      Object.keys(DOUBTS)
        .filter((doubt) => doubts[doubt] || form.values[`doubt/${doubt}`])
        .map((doubt) => form.choice(`doubt/${doubt}`, DOUBTS[doubt], FATES)),
      form.option("stored_values", "Type numbers unrounded"),
    ];
  }

  const runningFields = () => [
    form.input("key", "Key", {
      help: "Such as bill-{{Number}}. With one, the file can be run again, and each row is entered once",
    }),
    form.values.key && form.option("include_acted", "Also run rows that failed after acting"),
    !form.values.key && form.option("again", "Run rows again that an earlier batch has run"),
    form.choice("replay", "Replay", REPLAY),
    placingFields(form, suggested),
    h(
      ".fields",
      form.input("max_concurrent", "Rows at a time", { type: "number", min: 1 }),
      form.input("max_cost", "Pause at a cost of", { type: "number", min: 0, step: "any" }),
      form.input("pause_after_failures", "Pause after failures", { type: "number", min: 0 }),
    ),
  ];

  function view() {
    const header = columnsFor(source());
    const bySheet = (header.isCurrent && header.answer.columns) || {};
    const { answer, isCurrent } = question() ? previewFor(question()) : header;
    const isReady = isCurrent && answer.total > 0;
    const label = isReady ? `Start ${plural(answer.total, "row")}` : "Start";
    return [
      heading("Run a spreadsheet", "Each row becomes a job"),
      h(
        ".sheet",
        form.view(
          start,
          fileFields(bySheet),
          templateFields(bySheet, answer?.doubts ?? {}),
          runningFields(),
          h(".actions", h("button.primary", { disabled: !isReady }, label)),
        ),
        card("Preview", h(".preview", { "aria-busy": isCurrent === false }, preview(answer))),
      ),
    ];
  }

  // Enter in a field must not start thousands of rows.
  const onEnterInField = (event) => event.preventDefault();

  return { title: "Run a spreadsheet", load, view, onEnterInField };
}

function preview(reading) {
  const { errors = [], warnings = [], tasks = [], row_numbers, total } = reading ?? {};
  if (!errors.length && !tasks.length)
    return h("p.muted", "Choose a file and write the template. Nothing runs until you start it.");
  const task = (text, index) => h("li.prose", h("b", `Row ${row_numbers[index]}. `), spelt(text));
  const lines = errors.map((error) => `\n${error}`);
  return [
    errors.length > 0 && notice("failed", "Correct this first:", lines),
    warnings.map((warning) => notice("paused", "Look at this:", warning)),
    h("ol", tasks.map(task)),
    total > tasks.length && h("p.muted", `And ${plural(total - tasks.length, "other row")}.`),
  ];
}
