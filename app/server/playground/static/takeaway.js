// A request as a command, as Python and as curl.

import { ask } from "./api.js";
import { copyable, h, problem, tabbed } from "./dom.js";
import { show } from "./json.js";
import { answerView, callsOf } from "./result.js";
import { state } from "./state.js";

const callsText = (result) => show(callsOf(result).map(({ name, parameters }) => [name, parameters]));

// `shown` is the answer that stands above it.
export async function takeawayView(asked, shown) {
  try {
    const { result, details, texts } = await ask("copy", { functions: state.functions, ...asked, url: new URL(".", location).href });
    const panels = Object.entries(texts).map(([name, text]) => [name, () => copyable(text, "Copy to clipboard")]);
    const changed = [h("p", { class: "warning" }, "With the definitions, the examples and the time as they are now, it gives:"), answerView(result, details)];
    return [callsText(result) !== callsText(shown) && changed, tabbed(Object.fromEntries(panels))];
  } catch (error) {
    return problem(error.message);
  }
}
