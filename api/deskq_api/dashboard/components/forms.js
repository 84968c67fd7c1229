// A form whose draft outlasts the page, and whose errors stand beside their fields.

import { newKey } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { action, redraw } from "../lib/live.js";
import { partsOf } from "../lib/refusals.js";
import { secretsIn } from "../lib/templates.js";

const SENT_BEFORE =
  "This form was sent before, and that went through, though its reply was lost. " +
  "Look at what it made. Sending it again now makes another.";

/** Each control is named as the API names its field. Secrets are never part of a draft.
 *
 * A draft has one idempotency key until it is known to have been taken, whatever is typed
 * meanwhile, so a lost reply never makes anything twice. */
export function draftForm(name, defaults) {
  const place = `draft/${name}`;
  const draft = JSON.parse(sessionStorage.getItem(place)) ?? { values: {}, key: newKey() };
  const values = { ...defaults, ...draft.values };
  const store = () => sessionStorage.setItem(place, JSON.stringify({ values, key: draft.key }));
  let problems = {};
  let edition = 0;
  let element;

  function set(changes) {
    Object.assign(values, changes);
    for (const changed of Object.keys(changes)) delete problems[changed];
    store();
    redraw();
  }

  function oninput({ target }) {
    if (["file", "password"].includes(target.type)) return;
    set({ [target.name]: target.type === "checkbox" ? target.checked : target.value });
  }

  /** Once it has been taken. Without `changes`, nothing is kept for the next time. */
  function startAnew(changes) {
    draft.key = newKey();
    if (changes) return set(changes);
    sessionStorage.removeItem(place);
    for (const each of Object.keys(values)) delete values[each];
    Object.assign(values, defaults);
    edition++;
  }

  /** Returns whether every part of the message has found its field. */
  function placeProblems(message) {
    const parts = partsOf(message);
    const placed = parts.filter(([field]) => field && element.elements[field]);
    problems = Object.fromEntries(placed);
    element.elements[placed[0]?.[0]]?.focus?.();
    return placed.length === parts.length;
  }

  /** `send` is given the idempotency key. */
  function view(send, ...content) {
    const onsubmit = action(async ({ currentTarget }) => {
      [element, problems] = [currentTarget, {}];
      store();
      try {
        await send(draft.key);
      } catch (error) {
        if (error.status === 409 && error.message.includes("Idempotency-Key")) {
          startAnew({});
          throw Object.assign(new Error(SENT_BEFORE), { isUncertain: true });
        }
        if (error.status !== 422 || !placeProblems(error.message)) throw error;
      }
    });
    return h("form.card.form", { key: `${name}/${edition}`, onsubmit, oninput }, content);
  }

  function labelled(field, label, help, control) {
    const id = `${name}/${field}`;
    const about = { id, name: field, "aria-describedby": `${encodeURI(id)}/about` };
    const tone = field in problems ? "problem" : "muted";
    return h(
      ".field",
      { key: field },
      h("label", { for: id }, label),
      control({ ...about, "aria-invalid": field in problems }),
      h("p.small", { id: about["aria-describedby"], class: tone }, problems[field] ?? help),
    );
  }

  const input = (field, label, { help, ...more } = {}) =>
    labelled(field, label, help, (own) => h("input", { ...own, value: values[field], ...more }));

  const text = (field, label, { help, ...more } = {}) =>
    labelled(field, label, help, (own) => h("textarea", { ...own, value: values[field], ...more }));

  /** `take` is given the files that have been chosen, or dropped on the field. */
  function files(field, label, take, { help, ...more } = {}) {
    const onchange = action(async ({ currentTarget }) => {
      try {
        if (currentTarget.files.length) await take([...currentTarget.files]);
      } finally {
        currentTarget.value = ""; // so that the same file, once corrected, can be chosen again
      }
    });
    const control = (own) => h("input.drop", { ...own, type: "file", onchange, ...more });
    return labelled(field, label, help, control);
  }

  /** `choices` are pairs, or else an object, of each value and its words. */
  function choice(field, label, choices, { help, value = values[field] ?? "" } = {}) {
    const option = ([value, words]) => h("option", { key: value, value }, words);
    const options = (Array.isArray(choices) ? choices : Object.entries(choices)).map(option);
    const control = (own) => h("select", { ...own, value }, options);
    return labelled(field, label, help, control);
  }

  function option(field, label, checked = Boolean(values[field])) {
    const box = h("input", { type: "checkbox", name: field, checked });
    return h("label.option", { key: field }, box, label);
  }

  function secretFields(...texts) {
    const hidden = { type: "password", required: true, autocomplete: "new-password" };
    const field = (secret) => input(`secret/${secret}`, `The secret ${secret}`, hidden);
    return secretsIn(...texts).map(field);
  }

  /** Those that the texts name. */
  function secrets(...texts) {
    const typed = (secret) => [secret, element.elements[`secret/${secret}`].value];
    const pairs = secretsIn(...texts).map(typed);
    return pairs.length ? Object.fromEntries(pairs) : null;
  }

  const controls = { input, text, files, choice, option, secretFields };
  return { values, set, startAnew, view, secrets, ...controls };
}
