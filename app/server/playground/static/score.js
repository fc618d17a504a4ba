// A batch's score, and what a confidence threshold does to it.

import { byId, copyable, counted, fill, h, muted, percent } from "./dom.js";
import { number } from "./json.js";
import { callsOf } from "./result.js";

const Z = 1.96;
const x = (covered) => 40 + 400 * covered;
const y = (right) => 160 - 150 * right;
const sureness = (row) => number(row.details.confidence);
const proposed = (row) => row.details.draft ?? callsOf(row.result);
const shareRight = (rows) => rows.filter((row) => row.right).length / rows.length;

// The row as it would be with this `--min-confidence`.
export function atThreshold(row, threshold) {
  const calls = proposed(row);
  if (!calls.length) return row;
  const { draft, reason, ...details } = row.details;
  if (sureness(row) >= threshold) return { ...row, result: { calls }, details: { ...details, status: "ok", reason: draft ? null : reason } };
  const held = { ...details, status: "no_match", draft: calls, reason: `${calls[0].name} is held back by the threshold` };
  return { ...row, result: { calls: [] }, details: held, right: row.expected?.length === 0 };
}

// Wilson's 95% interval, as `app eval` gives it.
function interval(rate, count) {
  const centre = rate + Z ** 2 / (2 * count);
  const reach = Z * Math.sqrt((rate * (1 - rate)) / count + Z ** 2 / (4 * count ** 2));
  return [centre - reach, centre + reach].map((end) => percent(Math.max(end, 0) / (1 + Z ** 2 / count)));
}

function curve(calls, threshold) {
  const point = (least) => {
    const kept = calls.filter((row) => sureness(row) >= least);
    return kept.length ? [[x(kept.length / calls.length), y(shareRight(kept))]] : [];
  };
  const points = Array.from({ length: 101 }, (_, step) => point(step / 100)).flat();
  return h("svg:svg", { class: "curve", viewBox: "0 0 460 200", role: "img", "aria-label": "Accuracy against coverage" },
    [0, 0.5, 1].map((level) => [
      h("svg:line", { x1: x(0), x2: x(1), y1: y(level), y2: y(level) }),
      h("svg:text", { x: 34, y: y(level) + 4, "text-anchor": "end" }, percent(level)),
      h("svg:text", { x: x(level), y: 176, "text-anchor": "middle" }, percent(level)),
    ]),
    h("svg:text", { x: x(0.5), y: 194, "text-anchor": "middle" }, "Calls kept, surest first, against the share of them that are right"),
    h("svg:polyline", { points: points.join(" ") }),
    point(threshold).map(([cx, cy]) => h("svg:circle", { class: "chosen", cx, cy, r: 5 })),
  );
}

function scoreView(rows, threshold) {
  const scored = rows.filter((row) => row.expected && !row.taught).map((row) => atThreshold(row, threshold));
  const [unlabelled, taught] = [rows.filter((row) => !row.expected).length, rows.filter((row) => row.expected && row.taught).length];
  const left = [unlabelled && `${counted(unlabelled, "row")} with no expected answer`, taught && `${counted(taught, "row")} that an example answered`].filter(Boolean);
  const notes = [scored.length && `95% interval: ${interval(shareRight(scored), scored.length).join(" to ")}.`, left.length && `Not scored: ${left.join(", and ")}.`];
  return [h("h2", {}, scored.length ? `${percent(shareRight(scored))} of ${scored.length} wholly right` : "No score"), muted(notes.filter(Boolean).join(" "))];
}

function keptView(rows, threshold) {
  const calls = rows.filter((row) => proposed(row).length && !row.taught);
  const kept = calls.filter((row) => sureness(row) >= threshold);
  const [scored, keptScored] = [calls, kept].map((some) => some.filter((row) => row.expected));
  const share = calls.length ? `It keeps ${kept.length} of ${counted(calls.length, "call")} (${percent(kept.length / calls.length)}).` : "The model made no call.";
  const accuracy = keptScored.length > 0 && ` Of the ${keptScored.length} kept and scored, ${percent(shareRight(keptScored))} are right.`;
  return [h("p", {}, share, accuracy), h("div", { class: "bar wrap" }, copyable(`--min-confidence ${threshold}`, "Copy the flag")), scored.length > 1 && curve(scored, threshold)];
}

export function renderScore(rows, threshold) {
  byId("batch-score").hidden = !rows.length;
  byId("threshold").value = threshold;
  fill(byId("score"), scoreView(rows, threshold));
  fill(byId("kept"), keptView(rows, threshold));
}
