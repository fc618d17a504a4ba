// A prompts file: its progress, its rows, and their download.

import { lines, send } from "./api.js";
import { correct, startingCalls } from "./correct.js";
import { badge, button, byId, fill, h, link, muted, problem, table, takeFiles } from "./dom.js";
import { correctionOf } from "./examples.js";
import { number } from "./json.js";
import { answerView, callsOf, confidence } from "./result.js";
import { atThreshold, renderScore } from "./score.js";
import { follow, newId, save, state } from "./state.js";

const PAGE = 200;
const ORDERS = { none: 0, ascending: 1, descending: -1 };
let flight = null;
let error = null;
let order = "none";
let shown = PAGE;
let due = null;

const threshold = () => number(state.threshold ?? state.batch.threshold);

// In the file's order, as the threshold leaves them, each with its id and its correction.
function currentRows() {
  return state.batch.rows.toSorted((a, b) => a.details.index - b.details.index).map((row) => {
    const id = `${state.batch.id}-${row.details.index}`;
    return { ...atThreshold(row, threshold()), id, example: correctionOf(id, row.asked) };
  });
}

function exported({ asked, own, result, details, example }) {
  const calls = callsOf(example ?? result).map(({ name, parameters }) => ({ name, parameters }));
  const answer = state.batch.multi ? { calls } : (calls[0] ?? { name: null, parameters: {} });
  const { status, confidence } = example ? { status: calls.length ? "ok" : "no_match", confidence: 1 } : details;
  return { result: { prompt: asked.prompt, ...answer, ...own }, details: { status, confidence } };
}

function complain(message) {
  error = message;
  renderStatus();
}

async function download(sheet) {
  try {
    const response = await send("export", { sheet, rows: currentRows().map(exported) });
    const anchor = h("a", { href: URL.createObjectURL(await response.blob()), download: `results.${sheet ? "csv" : "json"}` });
    anchor.click();
    URL.revokeObjectURL(anchor.href);
  } catch ({ message }) {
    complain(message);
  }
}

function rowView({ id, asked, result, details, expected, right, taught, example }) {
  const verdict = taught ? "taught" : expected && (right ? "right" : "wrong");
  const marks = example ? ["corrected"] : [details.status, verdict].filter(Boolean);
  const edit = () => correct(id, { ...asked, multi: state.batch.multi }, example ? callsOf(example) : startingCalls(result, details));
  return h("tr", {},
    h("td", {}, String(asked.prompt)),
    h("td", {}, example ? answerView(example) : answerView(result, details), expected && !right && h("div", { class: "expected" }, muted("Expected:"), answerView({ calls: expected }))),
    h("td", {}, !example && confidence(details)),
    h("td", {}, h("div", { class: "bar wrap" }, marks.map(badge), typeof asked.prompt === "string" && link("Correct", edit, `correct-${id}`))),
  );
}

function renderRows() {
  const rows = currentRows().sort((a, b) => ORDERS[order] * (number(a.details.confidence) - number(b.details.confidence)));
  const onclick = () => {
    order = { none: "ascending", ascending: "descending", descending: "none" }[order];
    renderRows();
  };
  const arrow = { none: "↕", ascending: "↑", descending: "↓" }[order];
  const heading = h("th", { scope: "col", "aria-sort": order }, h("button", { id: "batch-sort", class: "quiet", onclick }, `Confidence ${arrow}`));
  const more = rows.length > shown && button(`Show more of the ${rows.length}`, () => ((shown += PAGE), renderRows()), { id: "batch-more" });
  fill(byId("batch-rows"), rows.length > 0 && h("div", { class: "card" }, table(["Request", "Result", heading, ""], rows.slice(0, shown).map(rowView)), more));
}

const count = h("span", { class: "muted grow" });
const bar = h("progress", { class: "grow", "aria-label": "Progress" });

// Cancel, Resume and Run again take one another's place, and so its focus.
function controls() {
  const { rows, total } = state.batch;
  if (flight) return [bar, button("Cancel", () => flight.abort(), { id: "batch-run" })];
  const resume = rows.length < total && button("Resume", () => run(state.source, state.batch), { id: "batch-run" });
  const again = button("Run again", () => run({ prompts: state.source.prompts, functions: state.functions }), { id: resume ? "batch-again" : "batch-run" });
  const downloads = [button("Download JSON", () => download(false), { id: "batch-json" }), button("Download CSV", () => download(true), { id: "batch-csv" })];
  return [state.source?.id === state.batch.id && [resume, again], rows.length > 0 && downloads];
}

function renderStatus() {
  fill(byId("batch-status"), state.batch && h("div", { class: "bar wrap" }, count, controls()), error && h("p", {}, problem(error)));
}

function renderResults() {
  if (!state.batch) return;
  const { name, rows, total } = state.batch;
  count.textContent = `${name}: ${rows.length} of ${total}`;
  Object.assign(bar, { max: total || 1, value: rows.length });
  renderScore(rows, threshold());
  renderRows();
}

function render() {
  renderStatus();
  renderResults();
}

// While it runs, the buttons stay as they are, so that they can be pressed.
function keepSoon() {
  due ??= setTimeout(() => {
    due = null;
    save("batch");
    renderResults();
  }, 250);
}

function stop() {
  flight?.abort();
  clearTimeout(due);
  flight = due = null;
}

// `source` holds the prompts and the definitions. The batch on the page stays until the server has taken the new one.
async function run(source, resumed = null) {
  const own = new AbortController();
  const parts = lines("batch", { ...source, done: resumed?.rows.map((row) => row.details.index) }, own.signal);
  try {
    const { value: about } = await parts.next();
    stop();
    [flight, error] = [own, null];
    state.batch = resumed ?? { ...about, id: newId(), name: source.prompts.name, rows: [] };
    state.source = { ...source, id: state.batch.id };
    save("batch", "source");
    render();
    for await (const { row } of parts) if (row && flight === own) state.batch.rows.push(row), keepSoon();
  } catch ({ name, message }) {
    if (name !== "AbortError") complain(message);
    else if (flight === own) complain("Cancelled.");
  }
  if (flight !== own) return;
  stop();
  save("batch");
  render();
}

export function startBatch() {
  takeFiles(byId("batch-drop"), byId("batch-open"), byId("batch-file"), (prompts) => run({ prompts, functions: state.functions }), complain);
  byId("threshold").oninput = ({ target }) => {
    state.threshold = target.valueAsNumber;
    save("threshold");
    renderResults();
  };
  document.addEventListener("examples", renderResults);
  follow("threshold", renderResults);
  follow("source", renderStatus);
  follow("batch", () => (stop(), render()));
  render();
}
