// A result, as the conversation, the batch and the examples show it.

import { badge, h, muted, percent } from "./dom.js";
import { number, show } from "./json.js";

export const callsOf = (result) => result.calls ?? (result.name ? [result] : []);

export function callView({ name, parameters }) {
  const pairs = Object.entries(parameters ?? {}).map(([key, value]) => `${key}=${show(value)}`);
  return h("code", { class: "call" }, h("b", {}, name), "(", h("wbr"), `${pairs.join(", ")})`);
}

export function answerView(result, details = {}) {
  const calls = callsOf(result).map(callView);
  if (details.question) return h("p", {}, details.question);
  return [calls, (details.reason || !calls.length) && muted(details.reason ?? "No call")];
}

// What a request is read with, beside its own words.
export function settingView({ context, history, now }, lead) {
  const earlier = Array.isArray(history) ? history.filter((message) => message?.role === "user").map(({ content }) => show(content)) : [];
  const parts = [
    earlier.length && `the earlier ${earlier.length > 1 ? "turns" : "turn"} ${earlier.join(", ")}`,
    context && "its context",
    now && `the time ${now}`,
  ].filter(Boolean);
  return parts.length > 0 && h("p", { class: "muted setting" }, `${lead} ${parts.join(" and ")}.`);
}

export const confidence = (details) => (details.status === "ok" || details.draft ? percent(number(details.confidence)) : "");
export const verdictView = (details) => [
  badge(details.status),
  confidence(details) && h("span", { class: "muted" }, `${confidence(details)} sure`),
];
