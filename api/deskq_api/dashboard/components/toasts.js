// What has gone wrong, for as long as that matters.

import { h } from "../lib/dom.js";
import { events, redraw, report } from "../lib/live.js";
import { inPlainWords } from "../lib/refusals.js";
import { button, notice } from "./parts.js";

const READING_MS = 10_000;
const BACK_AGAIN =
  "The reply was lost. The page is up to date again, so look before you repeat it.";
let refusal;

events.addEventListener("refusal", ({ detail }) => {
  refusal = detail && { ...detail, message: detail.message, at: Date.now() };
  redraw();
});
addEventListener("input", () => refusal && !refusal.isUncertain && report(null));

/** The page has all the news up to `moment`, and so shows how things stand after a refusal. */
export function noteUpToDate(moment) {
  if (!refusal || moment < refusal.at) return;
  if (refusal.isUncertain && "status" in refusal) refusal.message = BACK_AGAIN;
  else if (!refusal.isUncertain && moment - refusal.at > READING_MS) refusal = null;
}

/** `trouble` is why the page is not up to date. */
export function toasts(trouble) {
  const dismiss = button("Dismiss", () => report(null), "quiet");
  const verdict = refusal?.isUncertain ? "That may or may not have worked." : "That did not work.";
  const words = refusal?.status === 422 ? inPlainWords(refusal.message) : refusal?.message;
  return h(
    ".toasts",
    { role: "alert" },
    trouble && notice("failed", "Not up to date.", trouble, " Trying again."),
    refusal && notice("failed", verdict, words, " ", dismiss),
  );
}
