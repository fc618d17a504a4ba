// A batch's score, and accuracy against coverage.

import { h } from "./dom.js";
import { number } from "./json.js";

const x = (covered) => 40 + 4 * covered;
const y = (right) => 160 - 1.5 * right;

function curve(coverage) {
  const points = coverage.map((point) => ({ at: [x(number(point.covered)), y(number(point.right))], ...point }));
  const about = (p) => `--min-confidence ${number(p.threshold)} keeps ${number(p.covered).toFixed(0)}%, of which ${number(p.right).toFixed(0)}% are right`;
  return h("svg:svg", { class: "curve", viewBox: "0 0 460 200", role: "img", "aria-label": "Accuracy against coverage" },
    [0, 50, 100].map((level) => [
      h("svg:line", { x1: x(0), x2: x(100), y1: y(level), y2: y(level) }),
      h("svg:text", { x: 34, y: y(level) + 4, "text-anchor": "end" }, `${level}%`),
      h("svg:text", { x: x(level), y: 176, "text-anchor": "middle" }, `${level}%`),
    ]),
    h("svg:text", { x: x(50), y: 194, "text-anchor": "middle" }, "Calls kept, surest first, against the share of them that are right"),
    h("svg:polyline", { points: points.map((point) => point.at).join(" ") }),
    points.map((point) => h("svg:circle", { cx: point.at[0], cy: point.at[1], r: 2.5 }, h("svg:title", {}, about(point)))),
  );
}

export function scoreView({ right, coverage }) {
  const [share, low, high] = [right.percent, right.low, right.high].map((value) => number(value).toFixed(0));
  return h("div", { class: "card" },
    h("h2", {}, `${share}% of ${right.of} wholly right`),
    h("p", { class: "muted" }, `95% interval: ${low} to ${high}. Corrections count from the next run.`),
    coverage.length > 0 && curve(coverage),
  );
}
