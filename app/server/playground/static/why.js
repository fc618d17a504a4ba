// Why a result is what it is.

import { h, percent, table, tabbed } from "./dom.js";
import { number, show } from "./json.js";

const block = (text) => h("pre", { tabindex: 0 }, text);

function shares(rows) {
  const line = ([label, share, text]) => [h("span", {}, label), h("progress", { value: share, "aria-label": label }), h("span", {}, text)];
  return h("div", { class: "shares" }, rows.map(line));
}

// The request with each argument's words marked, and the arguments. Pointing at one lights up the other.
function sources(why) {
  const letters = [...why.request]; // the server counts code points
  const rows = why.arguments.map((argument) => {
    const from = argument.words == null ? "" : `“${argument.words}”${argument.span ? "" : ", earlier or in the context"}`;
    const verdict = `${show(argument.value)}, ${argument.kept ? "kept" : "left out"} (${percent(number(argument.probability))})`;
    return h("tr", { tabindex: 0 }, h("th", { scope: "row" }, h("code", {}, argument.name)), h("td", {}, from), h("td", {}, verdict));
  });
  const placed = why.arguments.map((argument, index) => ({ ...argument, row: rows[index] })).filter(({ span }) => span);
  let end = 0;
  const parts = placed.sort((a, b) => a.span[0] - b.span[0]).map(({ name, span, row }) => {
    if (span[0] < end) return null;
    const mark = h("mark", {}, letters.slice(...span).join(""), h("sub", {}, name));
    for (const [event, lit] of Object.entries({ mouseenter: true, focus: true, mouseleave: false, blur: false })) {
      for (const source of [mark, row]) source.addEventListener(event, () => [mark, row].forEach((each) => each.classList.toggle("lit", lit)));
    }
    const before = letters.slice(end, span[0]).join("");
    end = span[1];
    return [before, mark];
  });
  return [h("p", {}, parts, letters.slice(end).join("")), rows.length > 0 && table(["Argument", "From", "Written"], rows)];
}

function reasons(why) {
  const times = Object.entries(why.seconds).map(([step, seconds]) => [step, number(seconds)]);
  const total = times.reduce((sum, [, seconds]) => sum + seconds, 0) || 1;
  return [
    sources(why),
    h("div", { class: "pair" },
      h("div", {}, h("h3", {}, "Functions"), shares(why.functions.map((f) => [f.name, number(f.probability), percent(number(f.probability))]))),
      h("div", {}, h("h3", {}, "Time"), shares(times.map(([step, seconds]) => [step, seconds / total, `${Math.round(1000 * seconds)} ms`]))),
    ),
    h("h3", {}, "Where the grammar overruled the model"),
    why.overruled.map((step) => h("p", {}, `It wanted ${show(step.wanted)}, and got ${show(step.given)}.`)),
    !why.overruled.length && h("p", { class: "muted" }, "Nowhere."),
  ];
}

// `traces` has one for each turn of the pipeline.
export function whyView(traces) {
  if (!traces?.length) return h("p", { class: "muted" }, "The model was not asked.");
  return tabbed({
    Reasons: () => traces.map(reasons),
    Grammar: () => [...new Set(traces.map((why) => why.grammar))].map(block),
    Prompt: () => traces.map((why) => block(why.prompt)),
  });
}
