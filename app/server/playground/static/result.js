// A result, as the conversation, the batch and the examples show it.

import { badge, h, percent } from "./dom.js";
import { number, show } from "./json.js";

export const callsOf = (result) => result.calls ?? (result.name ? [result] : []);

export function callView({ name, parameters }) {
  const pairs = Object.entries(parameters ?? {}).map(([key, value]) => `${key}=${show(value)}`);
  return h("code", { class: "call" }, h("b", {}, name), `(${pairs.join(", ")})`);
}

export function answerView(result, details = {}) {
  const calls = callsOf(result).map(callView);
  if (details.question) return h("p", {}, details.question);
  return [calls, (details.reason || !calls.length) && h("p", { class: "muted" }, details.reason ?? "No call")];
}

export const confidence = (details) => (details.status === "ok" ? percent(number(details.confidence)) : "");
export const verdictView = (details) => [
  badge(details.status),
  confidence(details) && h("span", { class: "muted" }, `${confidence(details)} sure`),
];
