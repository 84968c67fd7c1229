// Describes a page as data, and brings the DOM in line with it. Only what differs is touched, so
// focus, selections and typed text survive each refresh. A string is always text, never markup.

const SVG_TAGS = new Set(["svg", "polyline", "polygon"]);
const drawn = new WeakMap();

class View {
  constructor(tag, properties, children) {
    Object.assign(this, { tag, properties, children });
  }
}

/** h("a.button", { href }, "Open"). A child may be a view, text, a list of them, or nothing. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return new View(tag || "div", { ...properties, class: names || null }, children);
}

export function render(parent, children) {
  const wanted = new Map(identified(children));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = drawn.get(node)?.identity;
    if (wanted.has(identity)) kept.set(identity, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [identity, view] of wanted) {
    const node = kept.get(identity) ?? create(view);
    if (view instanceof View) update(node, drawn.get(node)?.view.properties ?? {}, view);
    else if (node.data !== String(view)) node.data = view;
    drawn.set(node, { identity, view });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** A child is known by its `key`, or else by its place, which a missing neighbour does not shift. */
function* identified(children, path = "") {
  for (const [index, child] of children.entries()) {
    if (Array.isArray(child)) yield* identified(child, `${path}${index}.`);
    else if (child || child === 0) {
      yield [`${child.tag}:${path}${child.properties?.key ?? index}`, child];
    }
  }
}

function create(view) {
  if (!(view instanceof View)) return document.createTextNode("");
  if (!SVG_TAGS.has(view.tag)) return document.createElement(view.tag);
  return document.createElementNS("http://www.w3.org/2000/svg", view.tag);
}

function update(element, before, { properties, children }) {
  for (const name of Object.keys({ ...before, ...properties })) {
    const value = properties[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  render(element, children);
}
