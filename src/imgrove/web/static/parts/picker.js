// Choosing a cluster by typing part of its name.

import { thumbnail } from "../core/api.js";
import { box, button, count, fill, input, quiet } from "../core/dom.js";
import { clusterName, state } from "../core/state.js";
import { closeDialog, openDialog } from "./dialog.js";

const LISTED = 40;

export function clusterButton(id, onclick, ...before) {
  const { prototype, size } = state.clusters.get(id);
  const node = button([...before, thumbnail(prototype, "badge"), box("name", clusterName(id), quiet(count(size, "image")))], onclick, { className: "cluster" });
  node.dataset.cluster = id;
  return node;
}

// `create`, if given, gets a typed name that no cluster has.
export function pickCluster(title, { except, choose, create }) {
  const [field, list] = [input("Type a name"), box("choices")];
  const closing = (use, value) => () => (closeDialog(), use(value));
  field.oninput = () => {
    const typed = field.value.trim();
    const place = (id) => clusterName(id).toLowerCase().indexOf(typed.toLowerCase());
    const found = [...state.clusters.keys()].filter((id) => id !== except && place(id) >= 0);
    found.sort((a, b) => place(a) - place(b) || (typed && clusterName(a).length - clusterName(b).length));
    const isNew = create && typed && ![...state.clusters.keys()].some((id) => clusterName(id) === typed);
    fill(list, found.slice(0, LISTED).map((id) => clusterButton(id, closing(choose, id))), isNew && button(`New cluster “${typed}”`, closing(create, typed)));
  };
  field.oninput();
  openDialog(title, "", field, list).onkeydown = (event) => {
    const stops = [field, ...list.children];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === field) list.firstChild?.click();
    else return;
    event.preventDefault();
  };
}
