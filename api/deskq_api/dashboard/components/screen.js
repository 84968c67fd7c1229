// A screenshot, with the action that was aimed at it.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";

const KEEP_MS = 30_000;
const pictures = new Map();

export const screenshotPath = (jobId, step) =>
  step ? path`/v1/jobs/${jobId}/steps/${step}/screenshot` : path`/v1/jobs/${jobId}/screenshot`;

export const afterPath = (jobId, step) => `${screenshotPath(jobId, step)}?after=true`;

/** Its `url` is set once the picture is in memory. A worker may send it late, or never. */
export function picture(source) {
  if (!pictures.has(source)) pictures.set(source, { misses: 0, tryAt: 0 });
  const entry = pictures.get(source);
  entry.usedAt = Date.now();
  if (!entry.url && Date.now() >= entry.tryAt) load(source, entry);
  return entry;
}

async function load(source, entry) {
  entry.tryAt = Infinity;
  try {
    const image = new Image();
    const response = await fetch(`${source}${source.includes("?") ? "&" : "?"}optional=true`);
    if (response.status !== 200) throw new Error("not there");
    image.src = URL.createObjectURL(await response.blob());
    await image.decode(); // so that it appears together with its marks
    entry.url = image.src;
  } catch {
    entry.tryAt = Date.now() + Math.min(500 * 2 ** entry.misses++, 60_000);
  }
  redraw();
}

export function forgetUnusedPictures() {
  for (const [source, { url, usedAt }] of pictures) {
    if (Date.now() - usedAt < KEEP_MS) continue;
    if (url) URL.revokeObjectURL(url);
    pictures.delete(source);
  }
}

export function screen(source, description, action) {
  const { url, misses } = picture(source);
  if (!url) return h(".screen.blank", misses ? "No screenshot has arrived" : "");
  return h(".screen", h("img", { src: url, alt: description }), action && marks(action));
}

/** With its caption, and a link to it at full size. */
export const captioned = (caption, source, action) =>
  h(
    "figure",
    h("figcaption", h("a", { href: source, target: "_blank" }, caption)),
    screen(source, `The screen: ${caption}`, action),
  );

function marks({ tool, points }) {
  const percent = points.map(([x, y]) => [x * 100, y * 100]);
  const canvas = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  const mark = (kind, [x, y]) =>
    h("span.mark", { class: kind, style: { left: `${x}%`, top: `${y}%` } });
  if (percent.length < 2) return percent.map((point) => mark("target", point));
  if (tool === "zoom") {
    const [[left, top], [right, bottom]] = percent;
    const corners = [left, top, right, top, right, bottom, left, bottom];
    return h("svg", canvas, h("polygon", { points: corners.join(" ") }));
  }
  const line = h("svg", canvas, h("polyline", { points: percent.join(" ") }));
  return [line, mark("start", percent[0]), mark("target", percent.at(-1))];
}
