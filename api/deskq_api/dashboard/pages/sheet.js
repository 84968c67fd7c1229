// Runs a spreadsheet: a job for each row or record, from a template.

import { draftForm } from "../components/forms.js";
import { card, heading, submitButton } from "../components/parts.js";
import {
  launchIn,
  placing,
  placingDefaults,
  placingFields,
  suggestions,
} from "../components/placing.js";
import { preview, rowsToRun } from "../components/preview.js";
import { NO_SOURCE, sourceFields } from "../components/source.js";
import { LINES, snippetsOf, templateField } from "../components/template.js";
import { get, PATIENT, path, post, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { batchOf, DOUBTS, foresee, questionOf, settingsOf, usedColumns } from "../lib/planning.js";
import { reader } from "../lib/reading.js";

const FATES = { "": "Ask me", skip: "Leave them out", keep: "Take them" };
const REPLAY = {
  "": "Off: the model does every row",
  checked: "Checked: the model looks before each save",
  full: "Full: the model only where rows differ",
  taught: "Taught: I do the first rows, and no model is needed",
};
const HELP = {
  template: "What to do for one row. Press a column to put its value in",
  key: "Such as bill-{{Number}}. With one, the file can be run again, and each row is entered once",
  lookup: "For a row in doubt, such as: Count the bills with the number {{Number}}",
  lock: "For an account that allows few sign-ins at a time",
  attach: "Such as {{Number}}.pdf. Without it, every row gets all the attachments",
  next: "For each row, once it is done. With {{output.NAME}}, the first stage reports that value",
};
const TEXTS = "template key group_by and_by replay lookup lock attach next_template next_launch";
const LIMITS = { lock_limit: "1", max_concurrent: "", max_cost: "", pause_after_failures: "5" };
// What was said of one file does not hold for the next.
const OF_ONE_FILE = {
  ...Object.fromEntries(Object.keys(DOUBTS).map((doubt) => [`doubt/${doubt}`, ""])),
  ...{ first_row: "", last_row: "", include_acted: false, again: false },
};

export function sheetPage() {
  let form, source, suggested;
  const readingFor = reader(foresee);

  async function load() {
    suggested = await suggestions();
    const blank = Object.fromEntries(TEXTS.split(" ").map((name) => [name, ""]));
    form ??= draftForm("sheet", {
      ...placingDefaults(),
      ...blank,
      ...LIMITS,
      ...NO_SOURCE,
      ...OF_ONE_FILE,
    });
    source ??= sourceFields(form, "File", () => OF_ONE_FILE);
  }

  /** All that the form asks for, but its secrets. */
  function wish() {
    const { values } = form;
    const question = questionOf(values, source.request());
    try {
      const placed = placing(values, suggested);
      const launch = launchIn(values.next_launch, suggested, "next_launch");
      const defaults = { ...placed, launch, files: null, collect: null };
      const next = values.next_template.trim() && { template: values.next_template, defaults };
      return { question, settings: settingsOf(values, placed), files: values.files, next };
    } catch (error) {
      return { question, problem: error.message };
    }
  }

  function foreseen() {
    if (!(source.request() && form.values.template.trim())) {
      readingFor(null);
      return source.header();
    }
    const { problem, ...asked } = wish();
    const { answer, isCurrent } = readingFor(asked);
    const refusal = problem ? { message: problem } : answer?.refusal;
    return { answer: answer && { ...answer, refusal }, isCurrent };
  }

  /** It submits the very rows that the preview shows. */
  async function start(key) {
    const [{ settings, files, next }, { answer }] = [wish(), foreseen()];
    const secrets = form.secrets(settings.template, settings.defaults.lookup);
    const stage = next && {
      ...next,
      defaults: { ...next.defaults, secrets: form.secrets(next.template) },
    };
    const batch = await post("/v1/batches", batchOf(settings, answer, files, secrets), {
      key,
      ...PATIENT,
    });
    const address = await (stage ? startStage(batch, stage, key) : whereToGo(batch));
    form.startAnew({ ...NO_SOURCE, ...OF_ONE_FILE, files: {} }); // the rest is kept for next month
    location.hash = address;
  }

  /** The first stage runs by now, so one that fails is offered again in a form of its own. */
  async function startStage(batch, stage, key) {
    const again = {
      batch: batch.id,
      template: stage.template,
      launch: stage.defaults.launch.join(" "),
    };
    const started = post("/v1/batches", { ...stage, from_batch: batch.id }, { key: `${key}/next` });
    return started.then(
      () => whereToGo(batch),
      () => withQuery("#/stage", again),
    );
  }

  async function whereToGo({ id, taught }) {
    const asked = (status) => get("/v1/jobs", { batch: id, status, limit: 1 }).catch(() => null);
    for (const status of taught ? ["needs_input", "running", "queued"] : []) {
      const first = (await asked(status))?.items[0];
      if (first) return path`#/jobs/${first.id}`;
    }
    return path`#/batches/${id}`;
  }

  function rowFields(doubts) {
    const { values } = form;
    const groups = source.columns().map((column) => [column, `Each ${column}, with its lines`]);
    const others = source.columns().flatMap((c) => (c === values.group_by ? [] : [[c, c]]));
    const snippets = [...snippetsOf(source.columns()), ...(values.group_by ? [LINES] : [])];
    const number = { type: "number", min: 1 };
    return [
      h(
        ".fields",
        form.choice("group_by", "One job for", [["", "Each row"], ...groups]),
        values.group_by &&
          form.choice("and_by", "Told apart also by", [["", "Nothing"], ...others]),
        form.input("first_row", "From row", number),
        form.input("last_row", "To row", number),
      ),
      templateField(form, "template", "Template", snippets, {
        required: true,
        help: HELP.template,
      }),
      form.secretFields(values.template, values.lookup, values.next_template),
      usedColumns(values).map((column) =>
        form.option(`optional/${column}`, `${column} may be empty`),
      ),
      Object.keys(DOUBTS)
        .filter((doubt) => doubts[doubt] || values[`doubt/${doubt}`])
        .map((doubt) => form.choice(`doubt/${doubt}`, DOUBTS[doubt], FATES)),
      form.option("stored_values", "Type numbers unrounded"),
    ];
  }

  const accountingFields = () => [
    h("h2", "Each row once"),
    form.input("key", "Key", { help: HELP.key }),
    form.values.key && form.option("include_acted", "Also run rows that failed after acting"),
    !form.values.key && form.option("again", "Run rows again that are in an earlier batch"),
    form.text("lookup", "Look-up", { rows: 2, help: HELP.lookup }),
  ];

  const runningFields = () => [
    h("h2", "How it runs"),
    form.choice("replay", "Replay", REPLAY),
    placingFields(form, suggested),
    (form.values.attach || Object.keys(form.values.files).length > 0) &&
      form.input("attach", "Each row's own attachment", { help: HELP.attach }),
    h(
      ".fields",
      form.input("lock", "Lock", { help: HELP.lock }),
      form.values.lock && form.input("lock_limit", "Holders at a time", { type: "number", min: 1 }),
      form.input("max_concurrent", "Rows at a time", { type: "number", min: 1 }),
      form.input("max_cost", "Pause at a cost of", { type: "number", min: 0, step: "any" }),
      form.input("pause_after_failures", "Pause after failures", { type: "number", min: 0 }),
    ),
    h("h2", "Afterwards"),
    form.text("next_template", "Next stage", { rows: 2, help: HELP.next }),
    form.values.next_template &&
      form.input("next_launch", "It opens", { help: "editor, browser or a URL" }),
  ];

  function view() {
    const { answer, isCurrent } = foreseen();
    const rows = isCurrent ? rowsToRun(answer) : 0;
    const verb = form.values.replay === "taught" ? "Teach" : "Start";
    const label = rows ? `${verb} ${plural(rows, form.values.group_by ? "record" : "row")}` : verb;
    return [
      heading("Run a spreadsheet", "Each row becomes a job"),
      h(
        ".sheet",
        form.view(
          start,
          source.view(),
          rowFields(answer?.doubts ?? {}),
          accountingFields(),
          runningFields(),
          h(".actions", submitButton(label, { disabled: !rows })),
        ),
        card(
          "Preview",
          h(".preview", { "aria-busy": isCurrent === false, tabindex: 0 }, preview(answer)),
        ),
      ),
    ];
  }

  // Enter in a field must not start thousands of rows.
  const onEnterInField = (event) => event.preventDefault();

  return { title: "Run a spreadsheet", load, view, onEnterInField };
}
