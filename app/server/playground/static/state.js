// What a reload must not lose.

import { byId } from "./dom.js";
import { parse } from "./json.js";

const KEY = "gramcall-playground-1";

function stored() {
  try {
    return parse(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

export const state = { turns: [], batch: null, request: "", context: "", now: "", multi: false, ...stored() };

export function trouble(message) {
  Object.assign(byId("trouble"), { textContent: message ?? "", hidden: !message });
}

export function save() {
  try {
    localStorage.setItem(KEY, JSON.stringify(state));
  } catch {
    trouble("The browser has no room to keep this page's work, so a reload would lose the latest. Download your results.");
  }
}
