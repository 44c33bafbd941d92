// The open clusters, with their images to judge.

import { thumbnail } from "./api.js";
import { acceptDrops, allowDragging, button, byId, count, element, menu, reconcile, row, setChoices } from "./dom.js";
import { marks, moveImage, toggleMark } from "./marks.js";
import { showNeighbours } from "./neighbours.js";
import { clusterChoices, clusterName, merge, rename, session, setAside, split, toggleCard } from "./session.js";
import { showVerdict, verdictButtons } from "./verdicts.js";

export function renderCards() {
  const cards = [...session.cards].filter(([id]) => session.clusters.has(id));
  const nodes = reconcile(byId("cards"), cards.map(String), (_, index) => card(...cards[index]));
  nodes.forEach((node, index) => describe(node, session.clusters.get(cards[index][0])));
  renderMarks();
}

function describe(node, { id, name, size, confirmed, junk, prototype }) {
  const field = node.querySelector(".name");
  if (field !== document.activeElement) field.value = name ?? "";
  node.querySelector(".badge").replaceWith(thumbnail(prototype, "badge"));
  node.querySelector(".size").textContent = `${count(size, "image")}, ${confirmed} confirmed`;
  node.querySelector(".junk").ariaPressed = String(junk);
  setChoices(node.querySelector("select"), clusterChoices(id));
}

export function renderMarks() {
  for (const node of byId("cards").querySelectorAll(".tile")) {
    const mark = marks.get(Number(node.dataset.image));
    showVerdict(node, mark?.verdict);
    node.querySelector(".destination").textContent = mark?.verdict === "moved" ? `→ ${clusterName(mark.home)}` : "";
  }
}

function card(id, images) {
  const confirmRest = () => images.filter((image) => !marks.has(image)).forEach((image) => toggleMark(image, id, "right"));
  const node = element(
    "section",
    { className: "card" },
    heading(id),
    element("div", { className: "tiles" }, images.map((image) => tile(image, id))),
    images.length
      ? row(button("✓ The unmarked ones are right", confirmRest))
      : element("span", { className: "quiet" }, "Every image in this cluster has been judged."),
  );
  node.dataset.cluster = id;
  return acceptDrops(node, (dragged) => moveImage(dragged, id));
}

function heading(id) {
  return row(
    element("span", { className: "badge" }),
    element("input", {
      className: "name",
      placeholder: `Cluster ${id}`,
      ariaLabel: "Name",
      maxLength: 200,
      onchange: (event) => rename(id, event.target.value),
    }),
    element("span", { className: "quiet size" }),
    button("Split", () => split(id), { className: "push", title: "Split in two, or split off what is marked ✗ and its like" }),
    menu("Merge into…", [], (kept) => merge(kept, id)),
    button("Junk", () => setAside(id, !session.clusters.get(id).junk), { className: "junk", title: "Junk is left out of review and of exported folders" }),
    button("×", () => toggleCard(id), { ariaLabel: "Close" }),
  );
}

function tile(image, cluster) {
  const open = () => showNeighbours(image, cluster);
  const node = element(
    "div",
    { className: "tile" },
    // Not a button, since Firefox starts no drag from one.
    element(
      "div",
      { className: "picture", role: "button", tabIndex: 0, onclick: open, onkeyup: (event) => event.key === "Enter" && open() },
      thumbnail(image),
    ),
    element("span", { className: "destination" }),
    verdictButtons((verdict) => toggleMark(image, cluster, verdict)),
  );
  node.dataset.image = image;
  return allowDragging(node, { image, cluster });
}
