// Why a result is what it is.

import { h, muted, percent, table, tabbed } from "./dom.js";
import { number, show } from "./json.js";
import { callView } from "./result.js";

const block = (text) => h("pre", { tabindex: 0 }, text);

function shares(rows) {
  const line = ([label, share, text]) => [h("span", {}, label), h("progress", { value: share, "aria-label": label }), h("span", {}, text)];
  return h("div", { class: "shares" }, rows.map(line));
}

function origin({ words, span }, { context, history }) {
  if (words == null) return "No words of the request; the model chose it";
  if (span) return `“${words}”, in the request`;
  return `“${words}”, in ${context && (!history.length || context.includes(words)) ? "the context" : "an earlier turn"}`;
}

// The request with each argument's words marked, and the arguments. Pointing at one lights up the other.
function sources(why, asked) {
  const letters = [...why.request]; // the server counts code points
  const rows = why.arguments.map((argument) => {
    const verdict = `${show(argument.value)}, ${argument.kept ? "kept" : "left out"} (${percent(number(argument.probability))})`;
    return h("tr", { tabindex: 0 }, h("th", { scope: "row" }, h("code", {}, argument.name)), h("td", {}, origin(argument, asked)), h("td", {}, verdict));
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

function answerRow({ function: name, values, missing, probability }) {
  const answer = name ? callView({ name, parameters: values }) : "No call";
  return h("tr", {}, h("td", {}, answer, missing.length > 0 && muted(`It lacks ${missing.join(", ")}.`)), h("td", {}, percent(number(probability))));
}

function reasons(why, asked) {
  const times = Object.entries(why.seconds).map(([step, seconds]) => [step, number(seconds)]);
  const total = times.reduce((sum, [, seconds]) => sum + seconds, 0) || 1;
  return [
    !why.answers[0].function && why.written && muted("No call was made here. This is the nearest one."),
    sources(why, asked),
    h("div", { class: "answers" }, table(["Answers weighed", "Probability"], why.answers.map(answerRow))),
    h("div", { class: "pair" },
      h("div", {}, h("h3", {}, "Functions"), shares(why.functions.map((f) => [f.name, number(f.probability), percent(number(f.probability))]))),
      h("div", {}, h("h3", {}, "Time"), shares(times.map(([step, seconds]) => [step, seconds / total, `${Math.round(1000 * seconds)} ms`]))),
    ),
    h("h3", {}, "Where the grammar overruled the model"),
    why.overruled.map((step) => h("p", {}, `It wanted ${show(step.wanted)}, and got ${show(step.given)}.`)),
    !why.overruled.length && muted("Nowhere."),
  ];
}

// `traces` has one for each turn of the pipeline.
export function whyView(traces, asked) {
  if (!traces) return muted("The reasons for this result were not kept. Ask again to see them.");
  if (!traces.length) return muted("The model was not asked.");
  const step = (why, index) => [traces.length > 1 && h("h2", {}, `Step ${index + 1} of ${traces.length}`), reasons(why, asked)];
  return tabbed({
    Reasons: () => traces.map(step),
    Grammar: () => [...new Set(traces.map((why) => why.grammar))].map(block),
    Prompt: () => traces.map((why) => block(why.prompt)),
  });
}
