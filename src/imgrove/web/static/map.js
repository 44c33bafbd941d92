// The side panel: prototypes on the principal plane, levels, and suggestions.

import { thumbnail } from "./api.js";
import { acceptDrops, button, byId, count, element, reconcile, row } from "./dom.js";
import { moveImage } from "./marks.js";
import { clusterName, merge, session, setLevel, split, toggleCard } from "./session.js";

export function renderMap() {
  const { grid, clusters, levels, suggestions } = session.overview;
  const map = byId("map");
  map.style.setProperty("--side", grid);
  map.classList.toggle("crowded", grid > 9);
  const nodes = reconcile(map, clusters.map(({ id }) => id), prototype);
  nodes.forEach((node, index) => describe(node, clusters[index]));
  byId("levels").replaceChildren(
    row(
      element("span", { className: "quiet" }, "Coarser or finer:"),
      levels.map((k) =>
        button(String(k), () => setLevel(k), { disabled: k === clusters.length, title: count(k, "cluster") }),
      ),
    ),
  );
  const shown = suggestions.filter((item) => item.clusters.every((id) => session.clusters.has(id)));
  byId("suggestions").replaceChildren(...shown.map(suggestion));
}

function prototype(id) {
  const node = button([element("img"), element("span")], () => toggleCard(id), { className: "prototype" });
  node.dataset.cluster = id;
  return acceptDrops(node, (dragged) => moveImage(dragged, id));
}

function describe(node, { id, name, size, junk, prototype, cell }) {
  node.title = node.ariaLabel = `${clusterName(id)}, ${count(size, "image")}${junk ? ", junk" : ""}`;
  node.ariaPressed = String(session.cards.has(id));
  node.classList.toggle("junk", junk);
  node.style.gridArea = `${cell[1] + 1} / ${cell[0] + 1}`;
  node.firstChild.replaceWith(thumbnail(prototype));
  node.lastChild.textContent = name ?? id;
}

function suggestion({ action, clusters }) {
  const names = clusters.map(clusterName).join(" and ");
  const merging = action === "merge";
  return element(
    "li",
    { className: "row" },
    clusters.map((id) => thumbnail(session.clusters.get(id).prototype, "badge")),
    `${names} ${merging ? "run together" : "has two parts"}`,
    button(merging ? "Merge" : "Split", () => (merging ? merge : split)(...clusters), { className: "push" }),
  );
}
