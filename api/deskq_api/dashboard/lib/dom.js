// Preact, with a short way to name an element's classes.

import { createElement, render } from "../preact/preact.js";

export { render };

/** h("a.button", { href }, "Open"). A child may be an element, text, a list of them, or nothing. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const hasProperties = children[0]?.constructor === Object; // Preact's elements have none
  const properties = hasProperties ? { ...children.shift() } : {};
  // Preact would write "false", which a selector such as [aria-current] takes for present.
  for (const name in properties) if (name.startsWith("aria-")) properties[name] ||= null;
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return createElement(tag || "div", { ...properties, class: names || null }, ...children);
}
