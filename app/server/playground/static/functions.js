// The definitions editor.

import { ask } from "./api.js";
import { byId, counted, fill, h, link, problem, takeFiles } from "./dom.js";
import { follow, save, state } from "./state.js";

const editor = byId("functions-text");
const gutter = byId("gutter");
const status = byId("functions-status");
let latest = 0;
let timer;

// As the server read them, or none while they have an error.
export let functions = [];

function goTo(line) {
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  editor.scrollTop = (line - 4) * parseFloat(getComputedStyle(editor).lineHeight);
}

export async function checkFunctions() {
  const turn = ++latest;
  fill(status, h("span", { class: "waiting" }, "Reading…"));
  const read = await ask("functions", { functions: state.functions }).catch(({ message }) => ({ functions: [], errors: [{ message }], warnings: [] }));
  if (turn !== latest) return;
  [functions, editor.ariaInvalid] = [read.functions, read.errors.length > 0];
  const note = (view, line) => h("div", {}, view, line && link(`Show line ${line}`, () => goTo(line)));
  fill(status,
    functions.length > 0 && h("span", { class: "muted" }, counted(functions.length, "function")),
    read.errors.map(({ message, line }) => note(problem(message), line)),
    read.warnings.map(({ message, line }) => note(h("span", { class: "warning" }, `Warning: ${message}`), line)),
  );
  document.dispatchEvent(new Event("functions"));
}

function render() {
  if (editor.value !== state.functions.text) editor.value = state.functions.text;
  byId("functions-name").textContent = state.functions.name;
  // The empty lines at the end make up for the editor's scroll bar.
  gutter.textContent = editor.value.split("\n").map((_, index) => index + 1).join("\n") + "\n\n\n";
  gutter.scrollTop = editor.scrollTop;
}

function renderAndCheckSoon() {
  render();
  clearTimeout(timer);
  timer = setTimeout(checkFunctions, 350);
}

function setDrafts(drafts) {
  state.drafts = drafts;
  save("drafts");
  renderDrafts();
}

function renderDrafts() {
  const view = (draft) => h("div", {},
    `Your edited ${draft.name} (${counted(draft.text.split("\n").length, "line")}) was put aside.`,
    link("Bring back", () => (editor.focus(), take(draft))),
    link("Discard", () => confirm(`Discard your edited ${draft.name}?`) && (editor.focus(), setDrafts(state.drafts.filter((other) => other !== draft)))),
  );
  byId("drafts").hidden = !state.drafts.length;
  fill(byId("drafts"), state.drafts.map(view));
}

// What was typed or pasted is in no file, so it is put aside.
function take(file) {
  const typed = state.functions?.edited && state.functions.text.trim() ? [state.functions] : [];
  setDrafts([...typed, ...state.drafts].filter((draft) => draft.text !== file.text));
  state.functions = file;
  save("functions");
  render();
  return checkFunctions();
}

function edited() {
  // What is pasted over a file may be in the other format.
  const isJson = /^\s*([[{`]|\/[/*])/.test(editor.value);
  const keepsName = isJson !== /\.ya?ml$/i.test(state.functions.name);
  state.functions = { name: keepsName ? state.functions.name : `functions.${isJson ? "json" : "yaml"}`, text: editor.value, edited: true };
  save("functions");
  renderAndCheckSoon();
}

export function startFunctions(opening) {
  editor.oninput = edited;
  editor.onscroll = () => (gutter.scrollTop = editor.scrollTop);
  byId("functions-reset").onclick = () => take(opening);
  takeFiles(byId("functions"), byId("functions-open"), byId("functions-file"), take, (message) => fill(status, problem(message)));
  follow("functions", renderAndCheckSoon);
  follow("drafts", renderDrafts);
  // The editor stays as it was for as long as the server opens on the same definitions.
  const kept = state.opening === opening.text && state.functions;
  state.opening = opening.text;
  save("opening");
  return take(kept || opening);
}
