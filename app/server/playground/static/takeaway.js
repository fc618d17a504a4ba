// The current request as a command, as Python and as curl.

import { button, h, tabbed } from "./dom.js";
import { functions } from "./functions.js";
import { show } from "./json.js";
import { state } from "./state.js";

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function command({ prompt, context, history, now, multi }) {
  const flags = { context, now, history: history.length && show(history) };
  const given = Object.entries(flags).filter(([, value]) => value).map(([name, value]) => `--${name} ${quoted(value)}`);
  const examples = state.examplesFile ? [`--examples ${quoted(state.examplesFile)}`] : [];
  return ["app call -f", quoted(state.functions.name), ...examples, ...given, ...(multi ? ["--multi"] : []), "--", quoted(prompt)].join(" ");
}

// A history holds only text, lists and objects, which Python spells as JSON does.
function python({ prompt, context, history, now, multi }) {
  const given = Object.entries({ context, now, history: history.length && history }).filter(([, value]) => value);
  const options = given.map(([name, value]) => `, ${name}=${show(value)}`).join("") + (multi ? ", multi=True" : "");
  const examples = state.examplesFile ? `, examples=${show(state.examplesFile)}` : "";
  return [
    "from gramcall import Caller, Catalog\n",
    `with Caller(Catalog.load(${show(state.functions.name)})${examples}) as caller:`,
    `    print(caller.call(${show(prompt)}${options}).calls)`,
  ].join("\n");
}

function curl({ prompt, context, history, now, multi }) {
  const system = [context, now && `It is now ${now}.`].filter(Boolean).map((content) => ({ role: "system", content }));
  const tools = functions.map(({ examples, ...definition }) => ({ type: "function", function: definition }));
  const body = { messages: [...system, ...history, { role: "user", content: prompt }], tools, parallel_tool_calls: multi };
  const key = sessionStorage.getItem("key") ? ' -H "Authorization: Bearer $APP_API_KEY"' : "";
  return `curl ${quoted(new URL("v1/chat/completions", location).href)} -H 'Content-Type: application/json'${key} -d ${quoted(show(body))}`;
}

function copyable(text) {
  const shown = h("pre", { tabindex: 0 }, text);
  const copy = button("Copy to clipboard", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(shown);
      copy.textContent = "Selected; copy it with the keyboard";
    }
  });
  return [shown, copy];
}

export function takeawayView(asked) {
  return [
    tabbed({ Command: () => copyable(command(asked)), Python: () => copyable(python(asked)), curl: () => copyable(curl(asked)) }),
    h("p", { class: "muted" }, `The command and the Python read the definitions from ${state.functions.name}; save any edits there.`),
  ];
}
