// The keys that open the API, and what has been done with them.

import { get, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { wordsIn } from "../lib/templates.js";
import { draftForm } from "../components/forms.js";
import { badge, pager, submitButton, table } from "../components/parts.js";
import { removal, settingsPage, shownOnce } from "../components/settings.js";

const ROLES = {
  read: "read: sees everything",
  submit: "submit: also starts and cancels",
  review: "review: also decides and takes over",
  admin: "admin: does everything",
  worker: "worker: takes the jobs of its pools, and sees no others",
};

export function keysPage(query) {
  let made, audit, workers;
  const form = draftForm("key", { name: "", role: "read", pools: "", profiles: "" });
  const listOrAll = (text) => (text.trim() ? wordsIn(text) : null);

  async function add(key) {
    const { name, role, pools, profiles } = form.values;
    const request = { name, role, pools: listOrAll(pools), profiles: listOrAll(profiles) };
    made = await post("/v1/keys", request, { key });
    form.startAnew();
  }

  const adding = () =>
    form.view(
      add,
      h("h2", "A new key"),
      h(
        ".fields",
        form.input("name", "Name", { required: true, help: "Of a person or a program" }),
        form.choice("role", "Role", ROLES),
        form.input("pools", "Only these pools", { help: "Empty for all. A worker needs them" }),
        form.input("profiles", "Only these profiles", {
          help: "Empty for all, or for none with pools",
        }),
      ),
      h(".actions", submitButton("Add")),
      made && shownOnce(`the key for ${made.name}`, made.key),
      made?.role === "worker" && howToStart(made),
    );

  function users(name) {
    const online = workers.items.filter(({ key, state }) => key === name && state !== "offline");
    return online.length
      ? `Used by ${online.map((each) => each.name).join(", ")}`
      : "No worker uses it";
  }

  const entry = ({ at, by, action, subject }) => ({
    cells: [[h("p.line", `${action} ${subject}`), h("p.line.small.muted", `by ${by}`)], when(at)],
  });

  return settingsPage("keys", {
    about: "Who may do what",
    ifNone: "Those in DESKQ_API_KEY are not listed.",
    headings: { Role: "narrow", Name: "main", Made: "wide number", Actions: "controls" },
    cells: ({ name, role, pools, profiles, created_at }) => [
      badge(role),
      [
        h("b.line", name),
        h("p.prose.small.muted", reach({ pools, profiles: profiles ?? (pools && []) })),
        role === "worker" && h("p.prose.small.muted", users(name)),
      ],
      when(created_at),
      removal(
        "Withdraw",
        `Withdraw ${name}? Its sessions and workers end.`,
        path`/v1/keys/${name}`,
      ),
    ],
    async load() {
      const entries = get("/v1/audit", { cursor: query.cursor, limit: 20 });
      [audit, workers] = await Promise.all([entries, get("/v1/workers")]);
    },
    below: () => [
      adding(),
      audit.items.length > 0 && table({ Audit: "main", When: "number" }, audit.items.map(entry)),
      pager("#/keys", query, audit.next_cursor),
    ],
  });
}

const howToStart = ({ pools }) =>
  h(
    "p.prose.small",
    "On the worker's machine, set DESKQ_WORKER_KEY to it and DESKQ_URL to ",
    h("code", location.origin),
    ". Then run ",
    h(
      "code",
      ["deskq worker --virtual 1280x800", ...pools.map((pool) => `--pool ${pool}`)].join(" "),
    ),
    ".",
  );

const reach = (limits) =>
  Object.entries(limits)
    .filter(([, names]) => names)
    .map(([kind, names]) => `${kind}: ${names.join(", ") || "none"}`)
    .join(" · ");
