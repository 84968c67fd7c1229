// The list of batches.

import { ended, state } from "../components/batches.js";
import { empty, heading, pager, progress, table } from "../components/parts.js";
import { may } from "../components/session.js";
import { list, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { usage, when } from "../lib/format.js";
import { PAGE_ITEMS } from "./jobs.js";

const HEADINGS = { State: "narrow", Task: "main", Progress: "meter", Submitted: "wide number" };

export function batchesPage(query) {
  let page;
  const run = () => h("a.button", { href: "#/sheet" }, "Run a spreadsheet");
  return {
    title: "Batches",
    async load() {
      page = await list("/v1/batches", { cursor: query.cursor }, PAGE_ITEMS);
    },
    view: () => [
      heading("Batches", "Many jobs, braked and reported together", may("submit") && run()),
      page.items.length
        ? table(HEADINGS, page.items.map(row))
        : empty("No batches yet", "Each row of a spreadsheet becomes a job of a batch."),
      pager("#/batches", query, page.next_cursor),
    ],
  };
}

function row(batch) {
  const href = path`#/batches/${batch.id}`;
  const task = [h("a.line", { href }, batch.title), h("p.line.small.muted", usage(batch.usage))];
  const meter = [progress(batch.counts), h("p.small.muted", ended(batch))];
  return { href, cells: [state(batch), task, meter, when(batch.created_at)] };
}
