// A form whose draft outlasts the page, and whose errors stand beside their fields.

import { newKey } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { action, redraw } from "../lib/live.js";

const SECRET = /\{\{\s*(?:secret|totp)\.([^{}]*[^{}\s])\s*\}\}/g;
const PLAIN_WORDS = [
  [/^String should match pattern '\^\[A-Za-z0-9\].*/, "Use letters, digits, dots and dashes only"],
  [/^String should/, "It should"],
  [/^Input should be a valid integer.*/, "It should be a whole number"],
  [/^Input should/, "It should"],
  [/^(must|is|names|holds|needs|stands) /, "It $1 "],
];

export const wordsIn = (text) => text.split(/,?\s+/).filter(Boolean);
export const numberIn = (text) => (text === "" ? null : Number(text));

/** Each control is named as the API names its field. Secrets are never part of a draft. */
export function draftForm(name, defaults) {
  const place = `draft/${name}`;
  const draft = JSON.parse(sessionStorage.getItem(place)) ?? { values: {}, key: newKey() };
  const values = { ...defaults, ...draft.values };
  let problems = {};
  let edition = 0;
  let element;

  /** For as long as nothing changes, sending the form again makes nothing twice. */
  function set(changes) {
    Object.assign(values, changes);
    for (const changed of Object.keys(changes)) delete problems[changed];
    draft.key = newKey();
    sessionStorage.setItem(place, JSON.stringify({ values, key: draft.key }));
    redraw();
  }

  function oninput({ target }) {
    if (target.type === "file") return;
    const value = target.type === "checkbox" ? target.checked : target.value;
    set(target.type === "password" ? {} : { [target.name]: value });
  }

  function clear() {
    sessionStorage.removeItem(place);
    for (const each of Object.keys(values)) delete values[each];
    Object.assign(values, defaults);
    draft.key = newKey();
    edition++;
  }

  /** Returns whether every part of the message has found its field. */
  function placeProblems(message) {
    const parts = message.split(/; (?=[\w.]+: )/);
    const placed = parts
      .map((part) => part.match(/^(?:defaults\.|job[.:] ?)?(\w+)[\w.]*: (.*)/s))
      .filter((found) => found && element.elements[found[1]]);
    problems = Object.fromEntries(placed.map(([, field, text]) => [field, plainly(text)]));
    element.elements[placed[0]?.[1]]?.focus?.();
    return placed.length === parts.length;
  }

  /** `send` is given the idempotency key. If it returns false, the draft stays. */
  function view(send, ...content) {
    const onsubmit = action(async ({ currentTarget }) => {
      [element, problems] = [currentTarget, {}];
      try {
        if ((await send(draft.key)) !== false) clear();
      } catch (error) {
        if (error.status !== 422 || !placeProblems(error.message)) throw error;
      }
    });
    return h("form.card.form", { key: `${name}/${edition}`, onsubmit, oninput }, content);
  }

  function labelled(field, label, help, control) {
    const id = `${name}/${field}`;
    const about = { id, name: field, "aria-describedby": `${id}/about` };
    const tone = field in problems ? "problem" : "muted";
    return h(
      ".field",
      { key: field },
      h("label", { for: id }, label),
      control({ ...about, "aria-invalid": field in problems }),
      h("p.small", { id: `${id}/about`, class: tone }, problems[field] ?? help),
    );
  }

  const input = (field, label, { help, ...more } = {}) =>
    labelled(field, label, help, (own) => h("input", { ...own, value: values[field], ...more }));

  const text = (field, label, { help, ...more } = {}) =>
    labelled(field, label, help, (own) => h("textarea", { ...own, ...more }, values[field]));

  function choice(field, label, choices, { help } = {}) {
    const option = ([value, words]) =>
      h("option", { key: value, value, selected: value === values[field] }, words);
    const options = Object.entries(choices).map(option);
    return labelled(field, label, help, (own) => h("select", own, options));
  }

  function option(field, label) {
    const box = h("input", { type: "checkbox", name: field, checked: Boolean(values[field]) });
    return h("label.option", { key: field }, box, label);
  }

  /** A field for each secret that the texts name. */
  function secretFields(...texts) {
    const names = [...texts.join("\n").matchAll(SECRET)].map(([, secret]) => secret);
    const hidden = { type: "password", required: true, autocomplete: "new-password" };
    const field = (secret) => input(`secret/${secret}`, `The secret ${secret}`, hidden);
    return [...new Set(names)].map(field);
  }

  function secrets() {
    const given = [...element.querySelectorAll("[type=password]")];
    const pairs = given.map((field) => [field.name.replace("secret/", ""), field.value]);
    return pairs.length ? Object.fromEntries(pairs) : null;
  }

  return { values, set, view, input, text, choice, option, secretFields, secrets };
}

function plainly(text) {
  const plain = PLAIN_WORDS.reduce((words, [from, to]) => words.replace(from, to), text);
  return plain.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}
