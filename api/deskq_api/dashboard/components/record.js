// A row's values, with its lines.

import { h } from "../lib/dom.js";
import { spelt } from "../lib/format.js";
import { headAndLines } from "../lib/templates.js";
import { grid } from "./parts.js";

const shown = (value) =>
  value == null ? "" : spelt(typeof value === "string" ? value : JSON.stringify(value));

/** `numbers` are those of its lines in the sheet. */
export function record(row, numbers) {
  const [head, lines] = headAndLines(row);
  const columns = [...new Set(lines.flatMap(Object.keys))];
  const fact = ([name, value]) => [h("dt", name), h("dd.prose", shown(value))];
  const cells = (line, index) => [
    numbers?.[index] ?? index + 1,
    ...columns.map((column) => shown(line[column])),
  ];
  return h(
    ".record",
    h("dl.facts", Object.entries(head).map(fact)),
    lines.length > 0 && grid([numbers?.length ? "Row" : "Line", ...columns], lines.map(cells)),
  );
}
