// A template's field, with a button for each column that it can name.

import { h } from "../lib/dom.js";
import { button } from "./parts.js";

/** `snippets` are the buttons' labels, each with what it puts in. */
export function templateField(form, name, label, snippets, more) {
  function insert(text) {
    const field = document.querySelector(`textarea[name=${name}]`);
    field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
    field.focus();
    form.set({ [name]: field.value });
  }
  const chip = ([words, text]) => button(words, () => insert(text), "chip");
  return [form.text(name, label, { rows: 4, ...more }), h(".chips", snippets.map(chip))];
}

export const snippetsOf = (columns) => columns.map((column) => [column, `{{${column}}}`]);

export const LINES = ["For each line", "{{#lines}}\n\n{{/lines}}"];
