// What the pages under Settings share.

import { get, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { actionButton, empty, heading, notice, table } from "./parts.js";
import { may } from "./session.js";

export const SETTINGS = {
  profiles: "Profiles",
  keys: "Keys",
  webhooks: "Webhooks",
  schedules: "Schedules",
  recipes: "Recipes",
  storage: "Storage",
};

export function settingsTabs(section) {
  const tab = ([other, name]) =>
    h("a.chip", { href: `#/${other}`, "aria-current": other === section }, name);
  return (
    may("admin") && h("nav.chips", { "aria-label": "Settings" }, Object.entries(SETTINGS).map(tab))
  );
}

/** A page that lists `/v1/<section>`, with whatever `below` gives under the list. */
export function settingsPage(section, { about, headings, cells, ifNone, below, load }) {
  let items;
  const title = SETTINGS[section];
  const row = (item) => ({ key: item.id ?? item.name, cells: cells(item) });
  return {
    title,
    async load() {
      [{ items }] = await Promise.all([get(`/v1/${section}`), load?.()]);
    },
    view: () => [
      heading(title, about),
      settingsTabs(section),
      items.length ? table(headings, items.map(row)) : empty(`No ${section} yet`, ifNone),
      below?.(),
    ],
  };
}

/** The question names what goes, since the rows may have moved under the pointer. */
export const removal = (label, question, address) =>
  actionButton(label, () => confirm(question) && remove(address), "danger");

export const shownOnce = (what, secret) =>
  notice("paused", `Copy ${what} now. It is not shown again:`, h("code.secret", secret));
