// The examples that the server learns from.

import { ask } from "./api.js";
import { button, byId, fill, h, problem, table } from "./dom.js";
import { answerView } from "./result.js";
import { state } from "./state.js";

const status = h("p");

function render({ file, rows }) {
  state.examplesFile = file;
  const remove = (number, prompt) =>
    ask("examples", { number, prompt }, { method: "DELETE" }).then(render, (error) => fill(status, problem(error.message)));
  const lines = rows.map((row, number) =>
    h("tr", {}, h("td", {}, row.prompt), h("td", {}, answerView(row)), h("td", {}, button("Remove", () => remove(number, row.prompt), { class: "quiet" }))),
  );
  const where = file ? `Saved in ${file}.` : "These last until the server stops. To keep them, start it with --examples FILE.jsonl.";
  fill(status, h("span", { class: "muted" }, where));
  const list = rows.length ? table(["Request", "Right answer", ""], lines) : h("p", {}, "No examples yet. Correct a result to add one.");
  fill(byId("examples"), h("div", { class: "card" }, list, status));
  return rows;
}

export const loadExamples = () => ask("examples").then(render, (error) => fill(byId("examples"), problem(error.message)));
export const addExample = async (example) => render(await ask("examples", { functions: state.functions, example })).at(-1);
