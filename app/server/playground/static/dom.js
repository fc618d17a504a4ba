// Building elements. Text only ever becomes a text node.

export const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function h(tag, attributes = {}, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

// Focus goes to the new element that has the old one's id, or else to the container.
export function fill(element, ...children) {
  const focused = document.activeElement;
  const hadFocus = element.contains(focused);
  element.replaceChildren(...present(children));
  if (hadFocus && focused !== document.activeElement) (byId(focused.id) ?? Object.assign(element, { tabIndex: -1 })).focus({ preventScroll: true });
}

// It acts once: neither on the second click of a double-click, nor while its work is under way.
export function button(label, work, attributes = {}) {
  let busy = false;
  const onclick = async (event) => {
    if (busy || event.detail > 1) return;
    busy = true;
    try {
      await work();
    } finally {
      busy = false;
    }
  };
  return h("button", { type: "button", onclick, ...attributes }, label);
}

export const link = (label, work, id, attributes = {}) => button(label, work, { id, class: "quiet", ...attributes });
export const muted = (...text) => h("p", { class: "muted" }, text);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const badge = (word) => h("span", { class: `badge ${word}` }, word.replace("_", " "));
export const problem = (message) => h("span", { class: "error", role: "alert" }, message);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function table(headings, rows) {
  const cells = headings.map((heading) => (heading.tagName === "TH" ? heading : h("th", { scope: "col" }, heading)));
  return h("table", {}, h("thead", {}, h("tr", {}, cells)), h("tbody", {}, rows));
}

export function tabList(names, chosen, onChoose) {
  const choose = (index) => {
    tabs.forEach((tab, place) => Object.assign(tab, { ariaSelected: place === index, tabIndex: place === index ? 0 : -1 }));
    onChoose(names[index]);
  };
  const tabs = names.map((name, index) =>
    button(name, () => choose(index), {
      role: "tab",
      onkeydown: ({ key }) => {
        const step = { ArrowRight: 1, ArrowLeft: names.length - 1 }[key];
        if (!step) return;
        choose((index + step) % names.length);
        tabs[(index + step) % names.length].focus();
      },
    }),
  );
  choose(Math.max(names.indexOf(chosen), 0));
  return h("div", { role: "tablist" }, tabs);
}

// `panels` maps each tab's name to what builds its content.
export function tabbed(panels) {
  const panel = h("div", { role: "tabpanel" });
  return [tabList(Object.keys(panels), null, (name) => fill(panel, panels[name]())), panel];
}

export function dialog(title, ...children) {
  const element = byId("dialog");
  fill(element, h("h2", { id: "dialog-title" }, title), children);
  if (element.open) return element;
  // What opened it may be drawn anew meanwhile.
  const opener = document.activeElement.id;
  element.addEventListener("close", () => byId(opener)?.focus(), { once: true });
  element.showModal();
  return element;
}

export function copyable(text, label) {
  const shown = h("pre", { tabindex: 0 }, text);
  const copy = button(label, async () => {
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

// Files that are dropped on `zone`, or chosen after a click on `opener`.
export function takeFiles(zone, opener, input, onFile, onError) {
  const take = async (file) => {
    let text;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    } catch {
      return onError(`${file.name}: not UTF-8 text; save the file as UTF-8`);
    }
    onFile({ name: file.name, text });
  };
  opener.onclick = () => input.click();
  input.onchange = () => input.files[0] && take(input.files[0]).then(() => (input.value = ""));
  zone.ondragleave = () => zone.classList.remove("dropping");
  zone.ondragover = zone.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  };
}
