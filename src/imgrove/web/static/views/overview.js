// All clusters: a map, a sortable list, levels, and suggested merges and splits.

import { get, thumbnail } from "../core/api.js";
import { box, button, count, element, fill, link, number, percent, quiet, row, table } from "../core/dom.js";
import { tell } from "../core/notices.js";
import { send } from "../core/rounds.js";
import { adjust, href } from "../core/routes.js";
import { clusterName, state, total } from "../core/state.js";
import { clusterMap } from "../parts/map.js";

const MOST_OPEN = 5;

export async function show({ sort = "size", reverse }) {
  const overview = await get("overview");
  const { frozen, clusters, unassigned } = state.summary;
  const [chosen, bar] = [new Set(), row()];
  const { map, zooming } = clusterMap(overview, choose);

  function choose(id) {
    if (!chosen.delete(id) && id !== undefined) chosen.size < MOST_OPEN ? chosen.add(id) : tell(`Up to ${MOST_OPEN} clusters can be open together.`);
    for (const node of map.querySelectorAll(".prototype")) node.ariaPressed = String(chosen.has(Number(node.dataset.cluster)));
    const open = [...chosen];
    fill(
      bar,
      !frozen && link(href("review", { open: open.join() }), open.length ? `Review ${count(open.length, "cluster")}` : "Start reviewing", "button primary"),
      open.length === 1 && link(href("browse", { cluster: open[0] }), "Browse it", "button"),
      !open.length && quiet(frozen ? "A snapshot never changes." : total("confirmed") ? "Or pick up to five clusters on the map." : "Correct a few images, and the rest are sorted again your way."),
      unassigned > 0 && link(href("tidy", { show: "unassigned" }), `${number(unassigned)} unassigned`),
      box("row push", zooming),
    );
  }
  choose();

  const levels = overview.levels.map((k) => button(String(k), () => send("level", { k }), { disabled: k === clusters.length, ariaLabel: count(k, "cluster") }));
  const side = box("stack", levels.length > 1 && row(quiet("Coarser or finer:"), levels), overview.suggestions.map(suggestion), list(overview.confidence, sort, reverse));
  return box("overview", box("stack", bar, map), side);
}

function list(confidence, sort, reverse) {
  const orders = {
    name: (a, b) => clusterName(a.id).localeCompare(clusterName(b.id), "en", { numeric: true }),
    size: (a, b) => b.size - a.size,
    confirmed: (a, b) => b.confirmed - a.confirmed,
    confidence: (a, b) => confidence[a.id] - confidence[b.id],
  };
  const clusters = state.summary.clusters.toSorted(orders[sort] ?? orders.size);
  const heading = (key) => button(`${key}${key === sort ? (reverse ? " ▴" : " ▾") : ""}`, () => adjust({ sort: key, reverse: key === sort && !reverse ? 1 : null }), { className: "plain" });
  const cells = ({ id, size, confirmed, junk, prototype, parent }) => [
    link(href("browse", { cluster: id }), [Object.assign(thumbnail(prototype, "badge"), { loading: "lazy" }), parent && quiet(`${parent} ›`), clusterName(id), junk && quiet("junk")], "row"),
    number(size),
    number(confirmed),
    percent(confidence[id] ?? 0),
  ];
  return element("div", { className: "list" }, table(Object.keys(orders).map(heading), (reverse ? clusters.reverse() : clusters).map(cells)));
}

function suggestion([action, ids]) {
  if (!ids.every((id) => state.clusters.has(id))) return null;
  const merging = action === "merge";
  const accept = () => (merging ? send("merge", { kept: ids[0], absorbed: ids[1] }) : send("split", { cluster: ids[0] }));
  const text = `${ids.map(clusterName).join(" and ")} ${merging ? "run together" : "has two parts"}`;
  return box("row suggestion", ids.map((id) => thumbnail(state.clusters.get(id).prototype, "badge")), link(href("review", { open: ids.join() }), text), button(merging ? "Merge" : "Split", accept, { className: "push" }));
}
