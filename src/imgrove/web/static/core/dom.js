// Building elements. Strings always become text, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const box = (className, ...children) => element("div", { className }, ...children);
export const row = (...children) => box("row", ...children);
export const quiet = (...children) => element("span", { className: "quiet" }, ...children);
export const kbd = (key) => element("kbd", {}, key);
export const link = (href, text, className = "") => element("a", { href, className }, text);
export const section = (title, ...children) => element("section", {}, element("h2", {}, title), ...children);
export const labelled = (text, control) => element("label", {}, control.type === "checkbox" ? [control, text] : [text, control]);

export const button = (text, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, text);

export const input = (ariaLabel, properties = {}) => element("input", { type: "text", ariaLabel, placeholder: ariaLabel, ...properties });

// Each option is a value, or [value, text].
export function choice(ariaLabel, options, value, onchange) {
  const made = options.map((option) => (Array.isArray(option) ? new Option(option[1], option[0]) : new Option(option)));
  return Object.assign(element("select", { ariaLabel, onchange }, made), value ? { value } : {});
}

export function form(submit, ...fields) {
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    await Promise.resolve(submit()).finally(() => (busy = false));
  }
  return element("form", { className: "row", onsubmit }, ...fields);
}

export function table(headings, rows) {
  const line = (tag) => (cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, element("thead", {}, line("th")(headings)), element("tbody", {}, rows.map(line("td"))));
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

export const number = (n) => n.toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
