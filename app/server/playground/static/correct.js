// A form, made from the schema, that turns a result into an example.

import { button, dialog, fill, h, problem } from "./dom.js";
import { addExample } from "./examples.js";
import { functions } from "./functions.js";
import { parse, show } from "./json.js";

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

// `setting` is the request's context, history and date. `onSaved` is given the example.
export function correct(prompt, setting, { name, parameters }, onSaved) {
  const chosen = h("select", {}, h("option", {}, "(no call)"), functions.map((f) => h("option", { selected: f.name === name }, f.name)));
  const [fields, status] = [h("div"), h("p")];
  let read;
  chosen.onchange = () => {
    const wanted = functions[chosen.selectedIndex - 1];
    const [views, values] = wanted ? fieldsFor(wanted.parameters, parameters ?? {}) : [[], () => ({})];
    read = () => ({ name: wanted?.name ?? null, parameters: values() });
    fill(fields, views);
  };
  chosen.onchange();
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const example = await addExample({ prompt, ...setting, ...read() });
      element.close();
      onSaved(example);
    } catch (error) {
      fill(status, problem(error.message.replace(/^example 1: /, "")));
    }
  };
  const buttons = h("div", { class: "bar" }, h("button", { class: "primary" }, "Save as an example"), button("Cancel", () => element.close()));
  const form = h("form", { onsubmit }, h("label", { class: "field" }, "Function", chosen), fields, status, buttons);
  const element = dialog("The right answer", h("p", { class: "muted" }, prompt), form);
}
