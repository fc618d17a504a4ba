// Requests and their results, each read with the ones before it.

import { ask } from "./api.js";
import { correct } from "./correct.js";
import { badge, button, byId, fill, h, problem } from "./dom.js";
import { checkFunctions, functions } from "./functions.js";
import { show } from "./json.js";
import { answerView, callsOf, verdictView } from "./result.js";
import { save, state } from "./state.js";
import { takeawayView } from "./takeaway.js";
import { whyView } from "./why.js";

const input = byId("request");
const views = new WeakMap();
let sample;
let flight = null;

function history() {
  return state.turns.filter((turn) => turn.result).flatMap(({ asked, result, details, corrected }) => {
    const calls = callsOf(corrected ?? result).map(({ name, parameters }) => ({ type: "function", function: { name, arguments: show(parameters) } }));
    const answer = calls.length ? { tool_calls: calls } : !corrected && details.question && { content: details.question };
    return answer ? [{ role: "user", content: asked.prompt }, { role: "assistant", ...answer }] : [];
  });
}

function correctTurn(turn) {
  const { prompt, context, now, history } = turn.asked;
  // The earlier turns belong to the example only where the request leans on them.
  const leans = turn.why?.some((why) => why.request.trim() !== prompt.trim() || why.arguments.some((a) => a.words && !a.span));
  const setting = { ...(context && { context }), ...(now && { now }), ...(leans && history.length && { history }) };
  const start = callsOf(turn.corrected ?? turn.result)[0] ?? { name: turn.details.found && turn.details.function, parameters: turn.details.found };
  correct(prompt, setting, start, (example) => update(turn, { corrected: example }));
}

function answered(turn) {
  const panel = h("div", { class: "panel" });
  const builders = { Why: () => whyView(turn.why), Copy: () => takeawayView(turn.asked) };
  const open = (name) => {
    turn.open = name;
    toggles.forEach((toggle) => (toggle.ariaExpanded = toggle.textContent === name));
    fill(panel, name && builders[name]());
  };
  const toggles = Object.keys(builders).map((name) => button(name, () => (open(turn.open === name ? null : name), save()), { class: "quiet" }));
  open(turn.open);
  const verdict = h("span", { class: "bar grow" }, turn.corrected ? badge("corrected") : verdictView(turn.details));
  const actions = [toggles[0], button("Correct", () => correctTurn(turn), { class: "quiet" }), toggles[1]];
  return [turn.corrected ? answerView(turn.corrected) : answerView(turn.result, turn.details), h("div", { class: "bar wrap" }, verdict, actions), panel];
}

function update(turn, changes) {
  Object.assign(turn, changes);
  if (!views.has(turn)) views.set(turn, byId("turns").appendChild(h("li", { class: "card" })));
  let body = [h("span", { class: "waiting" }, "Deciding… "), button("Cancel", () => flight.abort(), { class: "quiet" })];
  if (turn.error) body = [problem(turn.error), " ", button("Retry", () => flight || run(turn), { class: "quiet" })];
  fill(views.get(turn), h("p", { class: "said" }, turn.asked.prompt), turn.result ? answered(turn) : body);
  save();
}

async function run(turn) {
  flight = new AbortController();
  byId("send").disabled = true;
  update(turn, { error: null });
  suggest();
  views.get(turn).scrollIntoView({ block: "center" });
  try {
    update(turn, await ask("call", { functions: state.functions, ...turn.asked }, { signal: flight.signal }));
    if (!functions.length) checkFunctions();
  } catch (error) {
    update(turn, { error: error.name === "AbortError" ? "Cancelled." : error.message });
  }
  flight = null;
  byId("send").disabled = false;
}

function say(prompt) {
  if (flight || !prompt.trim()) return false;
  const turn = { asked: { prompt, context: state.context, now: state.now, multi: state.multi, history: history() } };
  state.turns.push(turn);
  run(turn);
  return true;
}

function suggest() {
  const requests = state.functions.text === sample.text ? sample.requests : functions.flatMap((f) => f.examples.slice(0, 1)).slice(0, 12);
  const lead = h("p", { class: "muted" }, requests.length ? "Try one of these, or type your own." : "Type a request that one of the functions can answer.");
  const chips = h("div", { class: "bar wrap" }, requests.map((request) => button(request, () => say(request) && input.focus())));
  fill(byId("suggestions"), !state.turns.length && [lead, chips]);
}

export function startConversation(given) {
  sample = given;
  for (const name of ["request", "context", "now", "multi"]) {
    const [field, property] = [byId(name), name === "multi" ? "checked" : "value"];
    field[property] = state[name];
    field.oninput = () => ((state[name] = field[property]), save());
  }
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    if (say(input.value)) (state.request = input.value = ""), save();
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("composer").requestSubmit();
  };
  byId("clear").onclick = () => {
    flight?.abort();
    state.turns = [];
    fill(byId("turns"));
    suggest();
    save();
  };
  document.addEventListener("functions", suggest);
  for (const turn of state.turns) update(turn, turn.result || turn.error ? {} : { error: "The page was reloaded before the answer came." });
  suggest();
}
