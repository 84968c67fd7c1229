// What replay has learned, in words.

import { recipeSteps } from "../components/parts.js";
import { removal, settingsPage } from "../components/settings.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural, when } from "../lib/format.js";

export const recipesPage = () =>
  settingsPage("recipes", {
    about: "The steps that rows are replayed by",
    ifNone: "A spreadsheet that is run with replay, or is taught, makes one.",
    headings: { Recipe: "main", Used: "wide number", Actions: "controls" },
    cells: ({ id, template, ready, rows, steps, problem, used_at }) => [
      [
        h("b.prose", template),
        h("p.small.muted", `${ready ? "Learned" : "Still learning"} from ${plural(rows, "row")}.`),
        problem && h("p.prose.small.problem", problem),
        recipeSteps(steps),
      ],
      when(used_at),
      removal("Forget", `Forget the recipe for “${template}”?`, path`/v1/recipes/${id}`),
    ],
  });
