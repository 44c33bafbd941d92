// Building elements. Strings always become text, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);

export const row = (...children) => element("div", { className: "row" }, ...children);

// A menu of [value, text] choices that acts at once and returns to its prompt.
export function menu(prompt, choices, choose) {
  const select = element("select", { ariaLabel: prompt }, new Option(prompt, ""));
  setChoices(select, choices);
  select.onchange = () => {
    const value = Number(select.value);
    select.value = "";
    choose(value);
  };
  return select;
}

export function setChoices(select, choices) {
  select.replaceChildren(select.firstChild, ...choices.map(([value, text]) => new Option(text, value)));
}

// Gives `parent` one child for each key. Children that stay are not touched, so that a redraw
// cannot swallow a click or the focus.
export function reconcile(parent, keys, make) {
  const existing = new Map([...parent.children].map((child) => [child.key, child]));
  const nodes = keys.map((key, index) => existing.get(key) ?? Object.assign(make(key, index), { key }));
  const wanted = new Set(nodes);
  for (const child of existing.values()) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, index) => parent.children[index] === node || parent.insertBefore(node, parent.children[index]));
  return nodes;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// Lets an image be dropped on a node. `receive` gets {image, cluster}.
export function acceptDrops(node, receive) {
  node.ondragover = (event) => {
    if (!event.dataTransfer.types.includes(DRAGGED)) return;
    event.preventDefault();
    node.classList.add("drop-target");
  };
  node.ondragleave = () => node.classList.remove("drop-target");
  node.ondrop = (event) => {
    event.preventDefault();
    node.classList.remove("drop-target");
    receive(JSON.parse(event.dataTransfer.getData(DRAGGED)));
  };
  return node;
}

export function allowDragging(node, payload) {
  node.draggable = true;
  node.ondragstart = (event) => event.dataTransfer.setData(DRAGGED, JSON.stringify(payload));
  return node;
}

const DRAGGED = "application/x-imgrove-image";
