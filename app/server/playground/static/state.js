// What a reload must not lose. Each part is stored alone and followed by every tab, so that none writes over another's work.

import { byId } from "./dom.js";
import { parse, show } from "./json.js";
import { upgrade } from "./upgrade.js";

const PREFIX = "gramcall-playground-2/";

export const state = {
  functions: null, // in the editor
  opening: null, // the text that the server last opened on
  drafts: [], // edited definitions that others have replaced
  turns: [],
  batch: null,
  source: null, // the batch's prompts and definitions
  corrected: [], // the ids of turns and rows
  examplesChanged: 0,
  threshold: null,
  request: "", context: "", now: "", multi: false, view: null,
};

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export function trouble(message) {
  Object.assign(byId("trouble"), { textContent: message ?? "", hidden: !message });
}

// Whether there was room for them all.
export function save(...names) {
  try {
    for (const name of names) localStorage.setItem(PREFIX + name, show(state[name]));
    return true;
  } catch {
    trouble("The browser has no room to keep this page's work, so a reload would lose the latest. Download your results.");
    return false;
  }
}

// `listener` is called when another tab has changed this part.
export function follow(name, listener = () => {}) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== PREFIX + name || newValue === null) return;
    state[name] = parse(localStorage.getItem(key)); // this tab may have written since
    listener();
  });
}

try {
  upgrade(state, save);
  for (const name of Object.keys(state)) state[name] = parse(localStorage.getItem(PREFIX + name)) ?? state[name];
} catch {
  trouble("The browser's storage cannot be read, so earlier work is not shown.");
}
