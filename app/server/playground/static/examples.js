// The examples that the server learns from.

import { ask } from "./api.js";
import { byId, fill, h, link, muted, problem, table } from "./dom.js";
import { show } from "./json.js";
import { answerView, settingView } from "./result.js";
import { follow, newId, save, state } from "./state.js";

const status = h("p");
let examples = { file: null, rows: [] };
// These stay in the list, with an Undo, until the page is left.
let removed = [];

function received(latest) {
  examples = latest;
  render();
  document.dispatchEvent(new Event("examples"));
}

async function change(method, body) {
  const latest = await ask("examples", body, { method });
  state.examplesChanged = newId();
  save("examplesChanged");
  return latest;
}

// The examples after it move up by one.
function withRemoved(place) {
  const entries = listed().map((entry, index) => (index > place ? { ...entry, number: entry.number - 1 } : entry));
  entries[place].isRemoved = true;
  return entries.filter((entry) => entry.isRemoved);
}

async function toggle(entry, place) {
  const { example, number, isRemoved } = entry;
  try {
    const latest = await (isRemoved ? change("PUT", { number, example }) : change("DELETE", { number, prompt: example.prompt }));
    removed = isRemoved ? removed.filter((other) => other !== entry) : withRemoved(place);
    received(latest);
  } catch (error) {
    await loadExamples();
    fill(status, problem(error.message));
  }
}

// A removed example comes before the one that now has its number.
const listed = () => [...removed, ...examples.rows.map((example, number) => ({ example, number }))].sort((a, b) => a.number - b.number);

function rowView(entry, place) {
  const { example, isRemoved } = entry;
  return h("tr", { class: isRemoved && "removed" },
    h("td", {}, example.prompt, settingView(example, "With")),
    h("td", {}, answerView(example)),
    h("td", {}, link(isRemoved ? "Undo" : "Remove", () => toggle(entry, place), `example-${place}`)),
  );
}

function render() {
  const { file, rows } = examples;
  const where = file ? `Saved in ${file}.` : "These last until the server stops. To keep them, start it with --examples FILE.jsonl.";
  fill(status);
  fill(byId("examples"), h("div", { class: "card" },
    listed().length > 0 && table(["Request", "Right answer", ""], listed().map(rowView)),
    !rows.length && h("p", {}, "No examples yet. Correct a result to add one."),
    status,
    muted(where),
  ));
}

export const loadExamples = () => ask("examples").then(received, (error) => fill(byId("examples"), problem(error.message)));

// As an example holds it: without the parts that are empty.
function requestOf({ prompt, context, history, now }) {
  return { prompt, ...(context && { context }), ...(history?.length && { history }), ...(now && { now }) };
}

// `id` is the turn's or the row's that it corrects.
export async function addExample(id, asked, calls) {
  const latest = await change("POST", { functions: state.functions, example: { ...requestOf(asked), calls }, clock: asked.clock });
  state.corrected = [...state.corrected.filter((other) => other !== id), id];
  save("corrected");
  received(latest);
}

// The example that a turn or a row was corrected by, for as long as the server has it.
export function correctionOf(id, asked) {
  if (!state.corrected.includes(id)) return undefined;
  const same = [asked, { ...asked, now: asked.now || asked.clock }].map((request) => show(requestOf(request)));
  return examples.rows.findLast((example) => same.includes(show(requestOf(example))));
}

follow("examplesChanged", loadExamples);
follow("corrected", () => document.dispatchEvent(new Event("examples")));
