// The side panel: where the selected images can go, and what the latest round moved.

import { post, thumbnail } from "../core/api.js";
import { box, button, count, element, fill, kbd, number, quiet, row, section } from "../core/dom.js";
import { listen } from "../core/keys.js";
import { tell } from "../core/notices.js";
import { send } from "../core/rounds.js";
import { clusterName, on, state } from "../core/state.js";
import { clusterButton, pickCluster } from "./picker.js";

// `current()` gives the {grid, cluster} in use. `move(images, cluster)` is the view's own.
export function targets({ current, move, signal, beforeCreating = () => {} }) {
  const [list, moved] = [box("choices"), box("flows")];
  let shown = [];
  let latest;

  // Only what was on the screen can be confirmed, whatever a range has selected.
  const acting = (use) => (...values) => {
    const { grid } = current() ?? {};
    const images = grid?.chosen().filter((image) => grid.seen.has(image)) ?? [];
    if (!images.length) return tell("Select some images first.");
    if (images.length < grid.selected.size) tell(`${count(grid.selected.size - images.length, "image")} that you have not seen stayed put.`);
    grid.select([]);
    use(images, ...values);
    grid.draw();
    grid.node.focus({ preventScroll: true });
  };
  const moveTo = acting(move);
  const create = acting((images, name = "") => (beforeCreating(images), send("create", { images, name })));
  const pick = () => pickCluster("Move to", { except: current()?.cluster, choose: moveTo, create });
  const droppable = (node, receive) => Object.assign(node, { receive });

  async function refresh() {
    const { grid, cluster } = current() ?? {};
    const images = grid?.selected.size ? grid.chosen() : (grid?.images ?? []);
    const asked = (latest = post("likeliest", { images: images.slice(0, 256) }));
    const found = await asked.catch(() => shown);
    if (asked !== latest) return;
    shown = found.filter((id) => id !== cluster && state.clusters.has(id)).slice(0, 9);
    showChoices();
  }

  // A round changes their sizes, but not their keys, which a person may be about to press.
  function showChoices() {
    if (shown.some((id) => !state.clusters.has(id))) return;
    fill(list, shown.map((id, place) => droppable(clusterButton(id, () => moveTo(id), kbd(place + 1)), () => moveTo(id))));
  }

  function showMoved() {
    const flow = ({ from, to, size, images }) => box("flow", quiet(`${size}: ${clusterName(from)} → ${clusterName(to)}`), row(images.map((image) => thumbnail(image, "badge"))));
    if (state.lastRound) fill(moved, section(`Last round moved ${number(state.lastRound.moved)}`, state.lastRound.flows.map(flow)));
  }

  const digits = Object.fromEntries([..."123456789"].map((key) => [key, () => shown[key - 1] !== undefined && moveTo(shown[key - 1])]));
  listen({ ...digits, m: pick, n: () => create() }, signal);
  on("clusters", () => (showChoices(), showMoved()), signal);
  showMoved();
  const others = row(button([kbd("m"), "Other…"], pick), droppable(button([kbd("n"), "New"], () => create()), () => create()));
  return { node: element("aside", { ariaLabel: "Destinations" }, section("Move the selection to", list, others), moved), refresh, moveTo };
}
