// A form, made from the schema, that turns a result into an example.

import { button, dialog, fill, h, muted, problem } from "./dom.js";
import { addExample } from "./examples.js";
import { functions } from "./functions.js";
import { parse, show } from "./json.js";
import { callsOf, settingView } from "./result.js";

function resolved(schema, root) {
  const target = schema.$ref?.split("/").slice(1).reduce((part, step) => part?.[decodeURIComponent(step)], root);
  const only = schema.anyOf?.filter((option) => option.type !== "null");
  return { ...target, ...(only?.length === 1 && resolved(only[0], root)), ...schema };
}

// The control, and what reads it: a value, or undefined for one that is left out.
function control(name, schema, value) {
  const types = [schema.type ?? []].flat().filter((type) => type !== "null").join();
  const choices = schema.enum ?? (types === "boolean" ? [true, false] : null);
  if (choices) {
    const options = choices.map((choice) => h("option", { selected: show(choice) === show(value) }, typeof choice === "string" ? choice : show(choice)));
    const select = h("select", {}, h("option", {}, "(left out)"), options);
    return [select, () => choices[select.selectedIndex - 1]];
  }
  const isText = types === "string";
  const isNumber = /^(integer|number)$/.test(types);
  const isLine = isNumber || (isText && !String(value).includes("\n"));
  const input = h(isLine ? "input" : "textarea", { placeholder: isText || isNumber ? "left out" : "JSON", inputmode: isNumber && "decimal" });
  input.value = value === undefined ? "" : isText ? value : show(value);
  return [input, () => {
    try {
      return input.value === "" ? undefined : isText ? input.value : parse(input.value);
    } catch {
      throw new Error(`${name}: this is not ${isNumber ? "a number" : "valid JSON"}`);
    }
  }];
}

// The fields, and what reads them all.
function fieldsFor(root, values) {
  if (!root.properties) {
    const [input, read] = control("arguments", {}, values);
    return [h("label", { class: "field" }, "Arguments", input), read];
  }
  const fields = Object.entries(root.properties).map(([name, given]) => {
    const schema = resolved(given, root);
    const [input, read] = control(name, schema, Object.hasOwn(values, name) ? values[name] : undefined);
    const notes = [root.required?.includes(name) ? "" : "Optional.", schema.description].filter(Boolean).join(" ");
    return { name, read, view: h("label", { class: "field" }, h("code", {}, name), input, notes && h("small", { class: "muted" }, notes)) };
  });
  const read = () => Object.fromEntries(fields.map((field) => [field.name, field.read()]).filter(([, value]) => value !== undefined));
  return [fields.map((field) => field.view), read];
}

// One call's part of the form, and what reads it.
function callEditor({ name, parameters }) {
  const chosen = h("select", {}, h("option", {}, "(no call)"), functions.map((f) => h("option", { selected: f.name === name }, f.name)));
  const fields = h("div");
  const editor = { chosen, view: h("div", { class: "editor" }, h("label", { class: "field" }, "Function", chosen), fields) };
  chosen.onchange = () => {
    const wanted = functions[chosen.selectedIndex - 1];
    const [views, values] = wanted ? fieldsFor(wanted.parameters, parameters ?? {}) : [];
    editor.read = () => (wanted ? [{ name: wanted.name, parameters: values() }] : []);
    fill(fields, views);
  };
  chosen.onchange();
  return editor;
}

// The calls that the form starts from: those that were made or held back, or the one that lacks a value.
export function startingCalls(result, details) {
  const calls = [...callsOf(result), ...(details.draft ?? [])];
  return calls.length ? calls : [{ name: details.found && details.function, parameters: details.found }];
}

// `id` is the turn's or the row's.
export function correct(id, asked, calls) {
  const editors = (calls.length ? calls : [{}]).map(callEditor);
  const [list, status] = [h("div", {}, editors.map((editor) => editor.view)), h("p")];
  const add = () => {
    editors.push(callEditor({}));
    list.append(editors.at(-1).view);
    editors.at(-1).chosen.focus();
  };
  let saving = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (saving) return;
    saving = true;
    try {
      await addExample(id, asked, editors.flatMap((editor) => editor.read()));
      element.close();
    } catch (error) {
      fill(status, problem(error.message.replace(/^example 1: /, "")));
    }
    saving = false;
  };
  const buttons = [h("button", { class: "primary" }, "Save as an example"), asked.multi && button("Add a call", add), button("Cancel", () => element.close())];
  const form = h("form", { onsubmit }, list, status, h("div", { class: "bar wrap" }, buttons));
  const element = dialog("The right answer", muted(asked.prompt), settingView(asked, "It is saved with"), form);
}
