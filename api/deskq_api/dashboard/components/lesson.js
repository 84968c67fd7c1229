// A taught row's values and secrets, each of which a press types on the desktop.

import { h } from "../lib/dom.js";
import { headAndLines } from "../lib/templates.js";

const HOW = "Click in a field, and press its value here or type it. deskq learns from what you do.";

/** `type` is missing until the desktop has been taken over. */
export function lesson({ row, secrets, pending }, type) {
  const [head, lines] = headAndLines(row);
  const offer = (name, shown, input) =>
    h(
      "button",
      { type: "button", disabled: !type, onclick: () => type(input), "aria-label": `Type ${name}` },
      h("span.muted", `${name}: `),
      shown,
    );
  const values = (record, suffix = "") =>
    Object.entries(record)
      .filter(([, value]) => value != null && value !== "" && typeof value !== "object")
      .map(([name, value]) => offer(name + suffix, String(value), { text: String(value) }));
  const hidden = (secrets ?? []).map((name) => offer(name, "a secret", { secret: name }));
  return [
    h("p", type ? HOW : pending.message),
    h(".row.wrap", hidden, values(head)),
    lines.map((line, index) => h(".row.wrap", values(line, ` of line ${index + 1}`))),
  ];
}
