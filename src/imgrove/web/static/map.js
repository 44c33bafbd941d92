// The side panel: prototypes on the principal plane, levels, and suggestions.

import { thumbnail } from "./api.js";
import { acceptDrops, button, byId, count, element, row } from "./dom.js";
import { moveImage } from "./marks.js";
import { clusterName, merge, session, setLevel, split, toggleCard } from "./session.js";

export function renderMap() {
  const { grid, clusters, levels, suggestions } = session.overview;
  const map = byId("map");
  map.style.setProperty("--side", grid);
  map.classList.toggle("crowded", grid > 9);
  map.replaceChildren(...clusters.map(prototype));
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

function prototype(cluster) {
  const title = `${clusterName(cluster.id)}, ${count(cluster.size, "image")}${cluster.junk ? ", junk" : ""}`;
  const node = button(thumbnail(cluster.prototype), () => toggleCard(cluster.id), {
    className: cluster.junk ? "prototype junk" : "prototype",
    title,
    ariaLabel: title,
    ariaPressed: String(session.cards.has(cluster.id)),
  });
  node.append(element("span", {}, cluster.name ?? String(cluster.id)));
  node.dataset.cluster = cluster.id;
  node.style.gridArea = `${cluster.cell[1] + 1} / ${cluster.cell[0] + 1}`;
  return acceptDrops(node, (dragged) => moveImage(dragged, cluster.id));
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
