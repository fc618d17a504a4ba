// Requests and their results. Each is read alone, unless it is sent as a follow-up.

import { ask } from "./api.js";
import { correct, startingCalls } from "./correct.js";
import { badge, button, byId, fill, h, link, muted, problem } from "./dom.js";
import { correctionOf } from "./examples.js";
import { checkFunctions, functions } from "./functions.js";
import { show } from "./json.js";
import { answerView, callsOf, settingView, verdictView } from "./result.js";
import { follow, newId, save, state } from "./state.js";
import { takeawayView } from "./takeaway.js";
import { whyView } from "./why.js";

const input = byId("request");
const isFollowUp = byId("follow");
// By a turn's id: its elements, and the name of its open panel.
const views = new Map();
let sample;
let flight = null;

const correction = (turn) => correctionOf(turn.id, turn.asked);
const lastAnswered = () => state.turns.findLast((turn) => turn.result);
const question = (turn) => !correction(turn) && turn.details.question;

// What a follow-up to this turn is read with.
function thread(turn) {
  const calls = callsOf(correction(turn) ?? turn.result).map(({ name, parameters }) => ({ type: "function", function: { name, arguments: show(parameters) } }));
  const answer = calls.length ? { tool_calls: calls } : question(turn) && { content: question(turn) };
  return [...turn.asked.history, { role: "user", content: turn.asked.prompt }, ...(answer ? [{ role: "assistant", ...answer }] : [])];
}

async function toggle(turn, name) {
  const view = views.get(turn.id);
  view.open = view.open === name ? null : name;
  const content = h("div", {}, h("span", { class: "waiting" }, "Writing…"));
  fill(view.panel, view.open && content);
  renderTurn(turn);
  if (!view.open) return;
  fill(content, name === "Why" ? whyView(turn.why, turn.asked) : await takeawayView(turn.asked, correction(turn) ?? turn.result));
  if (content.isConnected) view.panel.scrollIntoView({ block: "nearest" });
}

// The first button of a turn has the same id in each of its states, so that it keeps the focus.
function answered(turn) {
  const { id, asked, result, details } = turn;
  const example = correction(turn);
  const opener = (name, key) => link(name, () => void toggle(turn, name), key, { "aria-expanded": String(views.get(id).open === name) });
  return [
    example ? answerView(example) : answerView(result, details),
    example?.now && !asked.now && muted(`Its answer depends on the time, so it is saved for ${example.now}.`),
    h("div", { class: "bar wrap" },
      h("span", { class: "bar verdict" }, example ? badge("corrected") : verdictView(details)),
      opener("Why", `first-${id}`),
      link("Correct", () => correct(id, asked, example ? callsOf(example) : startingCalls(result, details)), `correct-${id}`),
      link("Ask again", () => say({ ...asked, now: example?.now ?? asked.now }), `again-${id}`),
      opener("Copy", `copy-${id}`),
    ),
  ];
}

function unanswered(turn) {
  if (flight?.id === turn.id) return [h("span", { class: "waiting" }, "Deciding… "), link("Cancel", () => flight.control.abort(), `first-${turn.id}`)];
  return [problem(turn.error ?? "No answer has come."), " ", link("Retry", () => flight || run(turn), `first-${turn.id}`)];
}

function renderTurn(turn) {
  if (!views.has(turn.id)) {
    const [body, panel] = [h("div"), h("div", { class: "panel" })];
    views.set(turn.id, { body, panel, item: byId("turns").appendChild(h("li", { class: "card" }, body, panel)) });
  }
  fill(views.get(turn.id).body, h("p", { class: "said" }, turn.asked.prompt), settingView(turn.asked, "Read with"), turn.result ? answered(turn) : unanswered(turn));
}

function render() {
  for (const [id, { item }] of views) if (!state.turns.some((turn) => turn.id === id)) item.remove(), views.delete(id);
  state.turns.forEach(renderTurn);
  byId("following").hidden = !lastAnswered();
  byId("follow-text").textContent = lastAnswered() ? `read it with “${lastAnswered().asked.prompt}”` : "";
  byId("send").ariaDisabled = Boolean(flight);
  suggest();
}

// A copy holds the definitions and the examples, so it is closed when they change.
function closeCopies() {
  for (const view of views.values()) if (view.open === "Copy") (view.open = null), fill(view.panel);
  render();
}

// What follows a question is most likely its answer.
function expectAnswer() {
  isFollowUp.checked = Boolean(lastAnswered() && question(lastAnswered()));
}

async function run({ id, asked }) {
  flight = { id, control: new AbortController() };
  render();
  views.get(id).item.scrollIntoView({ block: "nearest" });
  let changes;
  try {
    const { read, ...answer } = await ask("call", { functions: state.functions, ...asked }, { signal: flight.control.signal });
    changes = { ...answer, asked: { ...asked, ...read } };
    if (!functions.length) checkFunctions();
  } catch (error) {
    changes = { error: error.name === "AbortError" ? "Cancelled." : error.message };
  }
  flight = null;
  state.turns = state.turns.map((turn) => (turn.id === id ? { ...turn, ...changes } : turn));
  save("turns");
  if (changes.result) expectAnswer();
  render();
  views.get(id)?.item.scrollIntoView({ block: "nearest" });
}

function say(asked) {
  if (flight || !asked.prompt.trim()) return false;
  state.turns.push({ id: newId(), asked });
  save("turns");
  run(state.turns.at(-1));
  return true;
}

function send(prompt) {
  const history = isFollowUp.checked && lastAnswered() ? thread(lastAnswered()) : [];
  input.focus({ preventScroll: true });
  return say({ prompt, context: state.context, now: state.now, multi: state.multi, history });
}

function suggest() {
  const requests = state.functions.text === sample.text ? sample.requests : functions.flatMap((f) => f.examples?.slice(0, 1) ?? []).slice(0, 12);
  const lead = muted(requests.length ? "Try one of these, or type your own." : "Type a request that one of the functions can answer.");
  const chips = h("div", { class: "bar wrap" }, requests.map((request, index) => button(request, () => send(request), { id: `suggestion-${index}` })));
  fill(byId("suggestions"), !state.turns.length && [lead, chips]);
}

export function startConversation(given) {
  sample = given;
  for (const name of ["request", "context", "now", "multi"]) {
    const [field, property] = [byId(name), name === "multi" ? "checked" : "value"];
    field[property] = state[name];
    field.oninput = () => ((state[name] = field[property]), save(name));
    follow(name, () => (field[property] = state[name]));
  }
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    if (send(input.value)) (state.request = input.value = ""), save("request");
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("composer").requestSubmit();
  };
  byId("clear").onclick = () => {
    flight?.control.abort();
    state.turns = [];
    save("turns");
    render();
    input.focus();
  };
  document.addEventListener("functions", closeCopies);
  document.addEventListener("examples", closeCopies);
  follow("turns", () => (expectAnswer(), render()));
  expectAnswer();
  render();
}
