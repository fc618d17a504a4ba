// The definitions editor.

import { ask } from "./api.js";
import { button, byId, fill, h, problem, takeFiles } from "./dom.js";
import { save, state } from "./state.js";

const editor = byId("functions-text");
const status = byId("functions-status");
let latest = 0;
let timer;

// As the server read them, or none while they have an error.
export let functions = [];

function placeOf(message) {
  const [, line, column = 1] = message.match(/, line (\d+)(?:, column (\d+))?/) ?? [];
  if (line) return editor.value.split("\n").slice(0, line - 1).join("\n").length + (line > 1) + (column - 1);
  const [, name, key = ""] = message.match(/function '([^']*)': (?:parameters\.([^.:]+)|the key '([^']*)')?/)?.filter(Boolean) ?? [];
  const start = name ? editor.value.indexOf(name) : -1;
  return start < 0 ? -1 : Math.max(editor.value.indexOf(key, start), start);
}

function goTo(place) {
  const end = editor.value.indexOf("\n", place);
  editor.focus();
  editor.setSelectionRange(place, end < 0 ? editor.value.length : Math.max(end, place + 1));
  const line = editor.value.slice(0, place).split("\n").length;
  editor.scrollTop = (line - 4) * parseFloat(getComputedStyle(editor).lineHeight);
}

export async function checkFunctions() {
  const turn = ++latest;
  fill(status, h("span", { class: "waiting" }, "Reading…"));
  const outcome = await ask("functions", { functions: state.functions }).catch((error) => error);
  if (turn !== latest) return;
  const failed = outcome instanceof Error;
  [functions, editor.ariaInvalid] = [failed ? [] : outcome, failed];
  const place = failed ? placeOf(outcome.message) : -1;
  if (failed) fill(status, problem(outcome.message), place >= 0 && button("Show", () => goTo(place), { class: "quiet" }));
  else fill(status, h("span", { class: "muted" }, `${functions.length} function${functions.length === 1 ? "" : "s"}`));
  document.dispatchEvent(new Event("functions"));
}

function take(file) {
  state.functions = file;
  editor.value = file.text;
  byId("functions-name").textContent = file.name;
  save();
  return checkFunctions();
}

function edited() {
  // What is pasted over a file may be in the other format.
  const isJson = /^\s*([[{`]|\/[/*])/.test(editor.value);
  const keepsName = isJson !== /\.ya?ml$/i.test(state.functions.name);
  state.functions = { name: keepsName ? state.functions.name : `functions.${isJson ? "json" : "yaml"}`, text: editor.value };
  byId("functions-name").textContent = state.functions.name;
  save();
  clearTimeout(timer);
  timer = setTimeout(checkFunctions, 350);
}

export function startFunctions(opening) {
  editor.oninput = edited;
  byId("functions-reset").onclick = () => confirm(`Go back to ${opening.name}, as the server has it?`) && take(opening);
  takeFiles(byId("functions"), byId("functions-open"), byId("functions-file"), take, (message) => fill(status, problem(message)));
  // Edits are kept for as long as the server opens on the same definitions.
  const kept = state.opening === opening.text && state.functions;
  state.opening = opening.text;
  return take(kept || opening);
}
