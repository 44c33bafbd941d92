// All images of one cluster, and accepting them down to a point.

import { post } from "../core/api.js";
import { box, button, choice, count, element, fill, form, input, kbd, quiet, row } from "../core/dom.js";
import { listen } from "../core/keys.js";
import { tell } from "../core/notices.js";
import { send } from "../core/rounds.js";
import { adjust } from "../core/routes.js";
import { clusterName, on, state } from "../core/state.js";
import { askText } from "../parts/dialog.js";
import { Grid } from "../parts/grid.js";
import { clusterActions } from "../parts/heading.js";
import { rows } from "../parts/layouts.js";
import { pickCluster } from "../parts/picker.js";
import { targets } from "../parts/targets.js";
import { view } from "../parts/viewer.js";

const ORDERS = [["confidence", "Surest first"], ["path", "By name"], ["captured", "By capture time"]];
const KINDS = [null, { mark: "confirmed", caption: "✓ confirmed" }, { mark: "accepted", caption: "○ accepted" }];

export async function show({ cluster: given, order, where }, signal) {
  const cluster = given === "-1" || state.clusters.has(Number(given)) ? Number(given) : (state.summary.clusters[0]?.id ?? -1);
  const { images, percent, kinds } = await post("members", { cluster, order: order || "confidence", where: where || null });
  const changed = new Map(); // tiles keep their places, so that the person does not lose theirs
  const describe = (image, place) => changed.get(image) ?? KINDS[kinds[place]] ?? (cluster < 0 ? {} : { mark: "open", caption: `${percent[place]}%` });
  const grid = new Grid(images, { label: `Images of ${clusterName(cluster)}`, layout: rows(120), describe, onselect: () => side.refresh(), onview: view, signal });
  const [current, editable] = [() => ({ grid, cluster }), !state.summary.frozen];

  function judge(chosen, look, route, body) {
    for (const image of chosen) changed.set(image, look);
    grid.select([]);
    return send(route, body);
  }
  const move = (chosen, home) => judge(chosen, home === cluster ? KINDS[1] : { mark: "moved", caption: `→ ${clusterName(home)}` }, "correct", { belongs: { [home]: chosen } });
  const side = editable ? targets({ current, move, signal }) : { refresh() {} };

  function exclude() {
    const chosen = grid.chosen().filter((image) => grid.seen.has(image));
    if (!chosen.length) return tell("Select some images first.");
    judge(chosen, { mark: "wrong", caption: "✗ not this" }, "correct", { excluded: { [cluster]: chosen } });
  }

  async function acceptAbove() {
    const above = images.slice(0, grid.cursor + 1).filter((image, place) => !kinds[place] && !changed.has(image));
    const reply = await judge(above, KINDS[2], "accept", { cluster, images: above });
    if (reply) tell(`${count(reply.result ?? 0, "image")} accepted. They stay here, but do not count as confirmed.`);
  }

  const actions = clusterActions(current);
  const own = { a: ["Accept down to the cursor", acceptAbove], c: ["Confirm", () => side.moveTo(cluster)], x: ["Exclude", exclude] };
  const parent = () => askText("Parent", state.clusters.get(cluster).parent, (name) => send("parent", { cluster, name }));
  const tools = editable && cluster >= 0 && row(Object.entries(own).map(([key, [text, run]]) => button([kbd(key), text], run)), box("row push", actions.buttons(), button("Parent", parent, { className: "plain" })));
  if (tools) listen({ ...actions.keys, ...Object.fromEntries(Object.entries(own).map(([key, [, run]]) => [key, run])) }, signal);

  const filter = input("Filter, such as width > 100", { value: where ?? "" });
  const title = button("", () => pickCluster("Browse", { choose: (id) => adjust({ cluster: id }) }), { className: "title", title: "Choose another cluster" });
  const name = () => fill(title, `${clusterName(cluster)} ▾`);
  on("clusters", name, signal);
  const heading = row(name(), quiet(count(images.length, "image")), choice("Order", ORDERS, order, ({ target }) => adjust({ order: target.value })), form(() => adjust({ where: filter.value }), filter));
  side.refresh();
  return box(editable ? "working" : "", box("stack", box("stack sticky", heading, tools), images.length ? grid.node : element("p", { className: "empty" }, "No images here.")), side.node);
}
