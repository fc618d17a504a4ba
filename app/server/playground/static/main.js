import { ask } from "./api.js";
import { startBatch } from "./batch.js";
import { startConversation } from "./conversation.js";
import { byId, fill, tabList } from "./dom.js";
import { loadExamples } from "./examples.js";
import { startFunctions } from "./functions.js";
import { save, state, trouble } from "./state.js";

const VIEWS = ["Try", "Batch", "Examples"];

function showView(chosen) {
  state.view = chosen;
  for (const name of VIEWS) Object.assign(byId(name.toLowerCase()), { hidden: name !== chosen, role: "tabpanel", ariaLabel: name });
  if (chosen === "Examples") loadExamples();
  save("view");
}

try {
  const { model, functions, sample } = await ask("start");
  byId("model").textContent = model;
  await Promise.all([startFunctions(functions), loadExamples()]);
  fill(byId("views"), tabList(VIEWS, state.view, showView));
  startConversation(sample);
  startBatch();
} catch (error) {
  byId("model").textContent = "Not connected";
  trouble(`${error.message} Reload the page to try again.`);
}
