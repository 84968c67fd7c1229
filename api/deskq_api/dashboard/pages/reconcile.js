// Compares a batch with the application's own export, and settles its rows by it.

import { evidence } from "../components/account.js";
import { draftForm } from "../components/forms.js";
import { card, grid, heading, notice, submitButton } from "../components/parts.js";
import { NO_SOURCE, sourceFields } from "../components/source.js";
import { get, PATIENT, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, plural, spelt } from "../lib/format.js";
import { inFormsWords, read } from "../lib/reading.js";
import { columnKey, columnsOf } from "../lib/templates.js";

const MOST_SHOWN = 200;
const DATES = { "": "As the values show", dmy: "Day first", mdy: "Month first" };
const DECIMALS = { "": "As the values show", ".": "With a point", ",": "With a comma" };

export function reconcilePage({ batch: id }) {
  let batch, sample, form, source, outcome;

  async function load() {
    batch = await get(path`/v1/batches/${id}`);
    sample ??= (await get("/v1/jobs", { batch: id, limit: 1 })).items[0];
    form ??= draftForm(`reconcile/${id}`, { ...NO_SOURCE, date_order: "", decimal_mark: "" });
    source ??= sourceFields(form, "The application's export", forgetTheLastFile);
  }

  function forgetTheLastFile() {
    outcome = null;
    const pairs = Object.keys(form.values).filter((name) => name.startsWith("theirs/"));
    const said = { date_order: "", decimal_mark: "", release_missing: false };
    return { ...said, ...Object.fromEntries(pairs.map((name) => [name, undefined])) };
  }

  /** Each of our columns with the export's, as the user has chosen or else by its name. */
  function pairs() {
    const { head, outputs, ofLines } = columnsOf(sample);
    const namesake = (ours) => source.columns().find((each) => columnKey(each) === columnKey(ours));
    const partner = (ours) => form.values[`theirs/${ours}`] ?? namesake(ours) ?? "";
    const all = [...new Set([...head, ...outputs, ...ofLines])].map((ours) => ({
      ours,
      theirs: partner(ours),
    }));
    const candidates = all.filter(({ ours, theirs }) => theirs && head.includes(ours));
    const isInKey = ({ ours }) => sample.row[ours] && sample.key?.endsWith(sample.row[ours]);
    const likely = candidates.find(isInKey) ?? candidates[0];
    return all.map((pair) => ({
      ...pair,
      matches: form.values[`match/${pair.ours}`] ?? pair === likely,
    }));
  }

  async function reconcile() {
    const used = pairs().filter(({ theirs }) => theirs);
    const columns = (matches) =>
      Object.fromEntries(
        used.filter((each) => each.matches === matches).map((each) => [each.ours, each.theirs]),
      );
    const { date_order, decimal_mark, release_missing, name } = form.values;
    const request = {
      match: columns(true),
      compare: columns(false),
      release_missing: Boolean(release_missing),
      date_order: date_order || null,
      decimal_mark: decimal_mark || null,
    };
    outcome = null;
    try {
      const { rows, row_numbers, errors } = await read({
        ...source.request(),
        export: used.map(({ theirs }) => theirs),
      });
      if (errors.length) return (outcome = { problem: errors[0] });
      const body = { ...request, records: rows, record_numbers: row_numbers };
      outcome = { name, found: await post(path`/v1/batches/${id}/reconcile`, body, PATIENT) };
    } catch (error) {
      if (error.status !== 422) throw error;
      outcome = { problem: inFormsWords(error.message) };
    }
  }

  function pairing({ ours, theirs, matches }) {
    const choices = [["", "Leave it out"], ...source.columns().map((column) => [column, column])];
    return h(
      ".pairing",
      { key: ours },
      form.choice(`theirs/${ours}`, `${ours} in the export`, choices, { value: theirs }),
      theirs && form.option(`match/${ours}`, `${ours} tells the rows apart`, matches),
    );
  }

  function view() {
    const [unread] = source.header().answer?.errors ?? [];
    const all = source.columns().length ? pairs() : [];
    const isReady = batch.finished_at && all.some(({ theirs, matches }) => theirs && matches);
    const problem = unread ?? outcome?.problem;
    const back = h("a.button", { href: path`#/batches/${id}` }, "Back to the batch");
    return [
      heading("Reconcile", batch.title, back, evidence("batches", id)),
      !batch.finished_at &&
        notice("paused", "The batch has not ended.", "Any export of it is out of date."),
      !sample?.row &&
        notice("paused", "It has no rows.", "Only a batch from a template can be reconciled."),
      h(
        ".sheet",
        form.view(
          reconcile,
          source.view(),
          all.map(pairing),
          h(
            ".fields",
            form.choice("date_order", "Dates", DATES),
            form.choice("decimal_mark", "Decimals", DECIMALS),
          ),
          form.option(
            "release_missing",
            "The export is new and whole, so missing rows may run again",
          ),
          h(".actions", submitButton("Reconcile", { disabled: !isReady })),
        ),
        h(
          ".beside",
          { role: "status" },
          problem ? notice("failed", "Nothing was settled.", problem) : report(outcome),
        ),
      ),
    ];
  }

  return { title: "Reconcile", load, view };
}

function report(outcome) {
  if (!outcome)
    return card(
      "Findings",
      h("p.muted", "Rows that the export has once, with their values, are confirmed."),
    );
  const { confirmed, missing, doubled, different, others } = outcome.found;
  const link = ({ job, row }) => h("a", { href: path`#/jobs/${job}` }, `Row ${row}`);
  const places = ({ records }) => `Row ${records.slice(0, 10).join(", ")}`;
  const sideBySide = (finding) =>
    finding.differences.map(({ column, line, ours, theirs }) => [
      link(finding),
      line ? `${column} of line ${line}` : column,
      spelt(ours),
      spelt(theirs),
    ]);
  const agrees = !(missing.length || doubled.length || different.length);
  const counts = Object.entries({ confirmed, missing, doubled, different }).map(
    ([kind, findings]) => `${count(findings.length)} ${kind}`,
  );
  const summary = `${counts.join(", ")}. ${plural(others, "record")} of ${outcome.name} matched no row.`;
  return [
    notice(
      agrees ? "completed" : "failed",
      agrees ? "All rows agree." : "Not all rows agree.",
      summary,
    ),
    findings(
      "Different",
      ["Row", "Column", "In the sheet", "In the export"],
      different.flatMap(sideBySide),
    ),
    findings(
      "Missing",
      ["Row"],
      missing.map((each) => [link(each)]),
    ),
    findings(
      "Doubled",
      ["Row", "In the export"],
      doubled.map((each) => [link(each), places(each)]),
    ),
  ];
}

function findings(title, headings, rows) {
  const rest = `And ${count(rows.length - MOST_SHOWN)} more, which the batch's results name.`;
  const table = grid(headings, rows.slice(0, MOST_SHOWN));
  return rows.length > 0 && card(title, table, rows.length > MOST_SHOWN && h("p.muted", rest));
}
