// What a spreadsheet would do, before it is started.

import { h } from "../lib/dom.js";
import { plural, spelt } from "../lib/format.js";
import { inPlainWords } from "../lib/refusals.js";
import { notice } from "./parts.js";
import { record } from "./record.js";

const MOST_NAMED = 20;
const NOTHING_YET = "Choose a file and write the template. Nothing runs until you start it.";
const HELD = "Earlier jobs hold the keys:";
const KINDS = [
  [({ verdict, changed }) => verdict === "held" && !changed, "ended", "will not run.", HELD],
  [
    ({ verdict, changed }) => verdict === "held" && changed,
    "paused",
    "will not run.",
    `Changed since, and the change is not entered. ${HELD}`,
  ],
  [
    ({ verdict }) => verdict === "repeat",
    "failed",
    "ran or was submitted before.",
    "Give a key, or tick that they are to run again:",
  ],
  [({ verdict }) => verdict === "correct", "ended", "will correct what waits in an earlier batch:"],
  [({ verdict }) => verdict === "move", "ended", "will move here from an earlier batch:"],
];

/** How many rows would run. None if the batch would be refused. */
export const rowsToRun = ({ plan, refusal } = {}) =>
  !plan || refusal || plan.rows.some(({ verdict }) => verdict === "repeat") ? 0 : plan.total;

export function preview(reading) {
  const { errors = [], warnings = [], tasks = [], total, plan, refusal } = reading ?? {};
  if (!errors.length && !tasks.length) return h("p.muted", NOTHING_YET);
  const held = new Set(
    plan?.rows.filter(({ verdict }) => verdict === "held").map(({ row }) => row),
  );

  function task(text, index) {
    const [number, lines] = [reading.row_numbers[index], reading.line_numbers[index]];
    const label = `Row ${number}${held.has(number) ? ", which will not run" : ""}. `;
    const whole =
      index === 0 && Array.isArray(reading.rows[0].lines) && record(reading.rows[0], lines);
    return h(
      "li",
      { class: held.has(number) && "muted" },
      h("p.prose", h("b", label), spelt(text)),
      whole,
    );
  }

  return [
    errors.length > 0 &&
      notice(
        "failed",
        "Correct this first:",
        errors.map((error) => `\n${error}`),
      ),
    refusal &&
      notice("failed", "Correct this first:", refusal.prefix, inPlainWords(refusal.message)),
    warnings.map((warning) => notice("paused", "Look at this:", warning)),
    plan && KINDS.map((kind) => earlier(plan.rows, ...kind)),
    h("ol", tasks.map(task)),
    total > tasks.length && h("p.muted", `And ${plural(total - tasks.length, "other row")}.`),
  ];
}

function earlier(rows, isOfKind, tone, title, words = "") {
  const numbers = rows.filter(isOfKind).map(({ row }) => row);
  const named =
    numbers.slice(0, MOST_NAMED).join(", ") + (numbers.length > MOST_NAMED ? " and more" : "");
  return (
    numbers.length > 0 &&
    notice(tone, `${plural(numbers.length, "row")} ${title}`, `${words} row ${named}.`)
  );
}
