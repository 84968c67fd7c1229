// Kept sign-ins.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { size, when } from "../lib/format.js";
import { may } from "../components/session.js";
import { removal, settingsPage } from "../components/settings.js";

const removeButton = (name) =>
  removal("Remove", `Remove ${name}? Its next job starts signed out.`, path`/v1/profiles/${name}`);

export const profilesPage = () =>
  settingsPage("profiles", {
    about: "Sign-ins that are kept from one job to the next",
    ifNone: "The first job that names a profile makes it.",
    headings: { Name: "main", Size: "wide number", Saved: "number", Actions: "controls" },
    cells: ({ name, size: bytes, saved_at, saved_by }) => [
      h("b.line", name),
      size(bytes),
      h("a", { href: path`#/jobs/${saved_by}` }, when(saved_at)),
      may("admin") && removeButton(name),
    ],
  });
