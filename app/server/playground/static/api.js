// The server's routes. Every failure becomes an Error with a message for the user.

import { dialog, h } from "./dom.js";
import { parse } from "./json.js";

const GONE = "The server stopped answering. Start it again, then retry.";
let asking = null;

function askForKey() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const form = h("form", { method: "dialog" }, h("label", { class: "field" }, "API key", input), h("button", { class: "primary" }, "Connect"));
  const wasWrong = sessionStorage.getItem("key") && h("p", { class: "error" }, "That key was not accepted.");
  const element = dialog("This server needs its key", wasWrong, form);
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      if (input.value) sessionStorage.setItem("key", input.value);
      asking = null;
      resolve(Boolean(input.value));
    }, { once: true });
  });
}

async function reaching(work) {
  try {
    return await work;
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error(GONE);
  }
}

export async function send(route, body, { method = body ? "POST" : "GET", signal } = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await reaching(fetch(`playground/${route}`, { method, headers, signal, body: body && JSON.stringify(body) }));
  if (response.status === 401 && (await (asking ??= askForKey()))) return send(route, body, { method, signal });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `The server answered ${response.status}.`);
}

export const ask = async (...request) => parse(await reaching((await send(...request)).text()));

export async function* lines(route, body, signal) {
  const reader = (await send(route, body, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reaching(reader.read())).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    for (const part of whole.map(parse)) {
      if (part.error) throw new Error(part.error.message);
      yield part;
    }
  }
}
