// Chooses the page by the address, and keeps it current.
//
// A page is { title, load, view, onKey?, onEnterInField?, onDrawn?, leave? }. `load` fetches its
// data, and `view` describes it.

import { button, empty } from "./components/parts.js";
import { forgetUnusedPictures } from "./components/screen.js";
import * as signing from "./components/session.js";
import { SETTINGS } from "./components/settings.js";
import { noteUpToDate, toasts } from "./components/toasts.js";
import { guardButtons } from "./lib/aiming.js";
import { get } from "./lib/api.js";
import { h, render } from "./lib/dom.js";
import { plural, sum } from "./lib/format.js";
import { action, events, report } from "./lib/live.js";
import { batchPage } from "./pages/batch.js";
import { batchesPage } from "./pages/batches.js";
import { doubtsPage } from "./pages/doubts.js";
import { fleetPage } from "./pages/fleet.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { keysPage } from "./pages/keys.js";
import { profilesPage } from "./pages/profiles.js";
import { recipesPage } from "./pages/recipes.js";
import { reconcilePage } from "./pages/reconcile.js";
import { schedulesPage } from "./pages/schedules.js";
import { sheetPage } from "./pages/sheet.js";
import { stagePage } from "./pages/stage.js";
import { storagePage } from "./pages/storage.js";
import { submitPage } from "./pages/submit.js";
import { waitingPage } from "./pages/waiting.js";
import { webhooksPage } from "./pages/webhooks.js";

const { may, session } = signing;
const REFRESH_MS = 1000;
const HIDDEN_REFRESH_MS = 5000; // for the count in the tab's title
const SECTIONS = {
  "": "Fleet",
  jobs: "Jobs",
  batches: "Batches",
  waiting: "Waiting",
  doubts: "In doubt",
  profiles: "Settings",
};
const LISTS = {
  jobs: jobsPage,
  batches: batchesPage,
  waiting: waitingPage,
  new: submitPage,
  sheet: sheetPage,
  stage: stagePage,
  doubts: doubtsPage,
  reconcile: reconcilePage,
  profiles: profilesPage,
  keys: keysPage,
  webhooks: webhooksPage,
  schedules: schedulesPage,
  recipes: recipesPage,
  storage: storagePage,
};
const SINGLES = { jobs: jobPage, batches: batchPage };

let current, summary, trouble, timer;
let refreshing = Promise.resolve();

function route() {
  signing.noteLink();
  current?.page.leave?.();
  const [, section = "", id, query] =
    location.hash.match(/^#\/(\w*)(?:\/([^?]+))?(?:\?(.*))?$/) ?? [];
  const pages = id ? SINGLES : LISTS;
  const open = Object.hasOwn(pages, section) ? pages[section] : fleetPage;
  const page = open(Object.fromEntries(new URLSearchParams(query)), id);
  const tab = Object.hasOwn(SETTINGS, section) ? "profiles" : section;
  current = { section: tab, page, address: location.hash, isLoaded: false, wantsFocus: !!current };
  report(null);
  refresh();
}

/** One at a time, so that old data never overtakes new. */
function refresh() {
  refreshing = refreshing
    .then(async () => {
      clearTimeout(timer);
      await load(current);
      timer = setTimeout(refresh, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);
      draw();
      forgetUnusedPictures();
    })
    .catch(reportError);
}

/** Between two refreshes, so that no request goes out with a cookie that has just died. */
function signOutInTurn() {
  const signingOut = refreshing.then(signing.signOut);
  refreshing = Promise.allSettled([signingOut]);
  return signingOut;
}

async function load(visit) {
  const begunAt = Date.now();
  try {
    await signing.establishSession();
    if (session.isSignedIn) {
      const figures = await get("/v1/summary");
      summary = figures.partial ? figures : withoutRetried(figures);
      if (!(document.hidden && visit.isLoaded)) await visit.page.load();
      Object.assign(visit, { isLoaded: true, problem: null });
    }
    trouble = null;
    noteUpToDate(begunAt);
  } catch (error) {
    if (error.status === 401) await signing.endSession();
    else if ([403, 404, 422].includes(error.status)) visit.problem = error.message;
    else trouble = error.message;
  }
}

/** A failure that has been run again is nobody's to look at. */
function withoutRetried({ counts, errors, retried, ...rest }) {
  const open = Object.entries(errors).map(([code, jobs]) => [code, jobs - (retried[code] ?? 0)]);
  const failed = counts.failed - sum(Object.values(retried));
  return {
    ...rest,
    counts: { ...counts, failed },
    errors: Object.fromEntries(open.filter(([, jobs]) => jobs)),
  };
}

function draw() {
  // Until the next page has its data, the last one stays up.
  if (session.isSignedIn !== false && !(current.isLoaded || current.problem || trouble)) return;
  const waiting = (session.isSignedIn && summary?.counts.needs_input) || 0;
  document.title = `${waiting ? `(${waiting}) ` : ""}${current.page.title} · deskq`;
  const app = document.getElementById("app");
  if (session.isSignedIn === false) {
    current.page.leave?.();
    return render(h("main", signing.signInForm()), app);
  }
  render([masthead(waiting), h("main", { key: current.address }, content()), toasts(trouble)], app);
  // A keyboard goes on from the new page's top.
  if (current.wantsFocus) document.querySelector("h1[tabindex]")?.focus({ preventScroll: true });
  current.wantsFocus = false;
  guardButtons();
  current.page.onDrawn?.();
}

function masthead(waiting) {
  const link = ([section, name]) =>
    h("a", { href: `#/${section}`, "aria-current": section === current.section }, name);
  const call = `${plural(waiting, "job")} ${waiting === 1 ? "needs" : "need"} you`;
  return h(
    "header.masthead",
    { class: waiting > 0 && "is-calling" },
    h("a.brand", { href: "#/" }, h("img", { src: "/dashboard/icon.svg", alt: "" }), "deskq"),
    h("nav", { "aria-label": "Sections" }, Object.entries(SECTIONS).map(link)),
    h(".call", { role: "status" }, waiting > 0 && h("a.button", { href: "#/waiting" }, call)),
    may("submit") && h("a.button.primary", { href: "#/new" }, "New job"),
    button("Sign out", action(signOutInTurn), "quiet"),
  );
}

function content() {
  if (current.problem) return empty("There is nothing here", current.problem);
  return current.isLoaded && current.page.view(summary);
}

events.addEventListener("redraw", draw);
events.addEventListener("refresh", refresh);
addEventListener("resize", guardButtons);
addEventListener("hashchange", () => {
  scrollTo(0, 0);
  route();
});
addEventListener("visibilitychange", refresh);
addEventListener("keydown", (event) => {
  const isModified = event.altKey || event.ctrlKey || event.metaKey;
  if (!isModified && !event.target.closest("input, textarea, select")) current.page.onKey?.(event);
  if (event.key === "Enter" && event.target.matches("input:not([type=file]), select"))
    current.page.onEnterInField?.(event);
});
route();
