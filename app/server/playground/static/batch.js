// A prompts file: its progress, its rows, and their download.

import { lines, send } from "./api.js";
import { correct } from "./correct.js";
import { badge, button, byId, fill, h, problem, table, takeFiles } from "./dom.js";
import { number } from "./json.js";
import { answerView, confidence } from "./result.js";
import { scoreView } from "./score.js";
import { save, state } from "./state.js";

const PAGE = 200;
const ORDERS = { none: 0, ascending: 1, descending: -1 };
let flight = null;
let shown = PAGE;
let due = null;

const inOrder = () => state.batch.rows.toSorted((a, b) => a.details.index - b.details.index);

async function download(sheet) {
  try {
    const response = await send("export", { sheet, rows: inOrder().map(({ result, details }) => ({ result, details })) });
    const link = h("a", { href: URL.createObjectURL(await response.blob()), download: `results.${sheet ? "csv" : "json"}` });
    link.click();
    URL.revokeObjectURL(link.href);
  } catch (error) {
    state.batch.error = error.message;
    renderStatus();
  }
}

function correctRow(row) {
  correct(String(row.result.prompt), row.setting, row.result, ({ name, parameters }) => {
    row.result = { ...row.result, name, parameters };
    row.details = { index: row.details.index, status: name ? "ok" : "no_match", confidence: 1 };
    row.corrected = true;
    render();
  });
}

function rowView(row) {
  const { result, details, right, corrected } = row;
  const marks = corrected ? ["corrected"] : [details.status, ...(right === null ? [] : [right ? "right" : "wrong"])];
  return h("tr", {},
    h("td", {}, String(result.prompt)),
    h("td", {}, answerView(result, details)),
    h("td", {}, corrected ? "" : confidence(details)),
    h("td", {}, h("div", { class: "bar wrap" }, marks.map(badge), button("Correct", () => correctRow(row), { class: "quiet" }))),
  );
}

function renderRows() {
  const { batch } = state;
  const rows = inOrder().sort((a, b) => ORDERS[batch.order] * (number(a.details.confidence) - number(b.details.confidence)));
  const sort = () => {
    batch.order = { none: "ascending", ascending: "descending", descending: "none" }[batch.order];
    render();
    byId("batch-sort").focus();
  };
  const arrow = { none: "↕", ascending: "↑", descending: "↓" }[batch.order];
  const heading = h("th", { scope: "col", "aria-sort": batch.order }, button(`Confidence ${arrow}`, sort, { id: "batch-sort", class: "quiet" }));
  const more = rows.length > shown && button(`Show more of the ${rows.length}`, () => ((shown += PAGE), renderRows()));
  fill(byId("batch-rows"), rows.length > 0 && h("div", { class: "card" }, table(["Request", "Result", heading, ""], rows.slice(0, shown).map(rowView)), more));
}

const count = h("span", { class: "muted" });
const bar = h("progress", { class: "grow", "aria-label": "Progress" });

function renderCount() {
  const { name, rows, total } = state.batch;
  count.textContent = total === null ? name : `${name}: ${rows.length} of ${total}`;
  total ? Object.assign(bar, { max: total, value: rows.length }) : bar.removeAttribute("value");
}

function renderStatus() {
  const { rows, error } = state.batch;
  const downloads = rows.length > 0 && [button("Download JSON", () => download(false)), button("Download CSV", () => download(true))];
  const controls = flight ? [bar, button("Cancel", () => flight.abort())] : [h("span", { class: "grow" }), downloads];
  fill(byId("batch-status"), h("div", { class: "bar wrap" }, count, controls), error && h("p", {}, problem(error)));
  renderCount();
}

function render() {
  renderStatus();
  fill(byId("batch-score"), state.batch.score && scoreView(state.batch.score));
  renderRows();
  save();
}

// While it runs, the buttons stay as they are, so that they can be pressed.
function renderSoon() {
  due ??= setTimeout(() => {
    due = null;
    renderCount();
    renderRows();
    save();
  }, 250);
}

const fresh = (name, error) => ({ name, error, rows: [], total: null, order: "none", score: null, running: false });

async function run(prompts) {
  flight?.abort();
  const own = (flight = new AbortController());
  const batch = (state.batch = { ...fresh(prompts.name, null), running: true });
  render();
  try {
    for await (const { row, ...rest } of lines("batch", { functions: state.functions, prompts }, own.signal)) {
      row ? batch.rows.push(row) : Object.assign(batch, rest);
      renderSoon();
    }
  } catch (error) {
    batch.error = error.name === "AbortError" ? "Cancelled." : error.message;
  }
  batch.running = false;
  if (flight === own) flight = null;
  render();
}

export function startBatch() {
  takeFiles(byId("batch-drop"), byId("batch-open"), byId("batch-file"), run, (message) => fill(byId("batch-status"), problem(message)));
  if (state.batch?.running) Object.assign(state.batch, { running: false, error: "The page was reloaded before the rest were answered." });
  if (state.batch) render();
}
