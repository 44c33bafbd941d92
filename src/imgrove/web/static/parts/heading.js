// What can be done to a whole cluster.

import { button, kbd } from "../core/dom.js";
import { send } from "../core/rounds.js";
import { clusterName, state } from "../core/state.js";
import { askText } from "./dialog.js";
import { pickCluster } from "./picker.js";

const ACTIONS = {
  r: ["Rename", (cluster) => askText("Name", state.clusters.get(cluster)?.name, (name) => send("rename", { cluster, name }))],
  g: ["Merge", (absorbed, _, first) => pickCluster(`Merge ${clusterName(absorbed)} into`, { except: absorbed, choose: (kept) => (first(), send("merge", { kept, absorbed })) })],
  p: ["Split", (cluster, grid, first) => {
    const examples = grid.chosen().filter((image) => grid.seen.has(image));
    first(examples);
    send("split", { cluster, examples: examples.length ? examples : null });
  }],
  j: ["Junk", (cluster, _, first) => (first(), send("set-aside", { cluster, junk: !state.clusters.get(cluster)?.junk }))],
};

// `current()` gives {cluster, grid}. `first` sends what is pending, as the cluster may not outlive the change.
export function clusterActions(current, first = () => {}) {
  const run = (key) => () => current() && ACTIONS[key][1](current().cluster, current().grid, first);
  return {
    keys: Object.fromEntries(Object.keys(ACTIONS).map((key) => [key, run(key)])),
    buttons: () => Object.entries(ACTIONS).map(([key, [text]]) => button([kbd(key), text], run(key), { className: "plain" })),
  };
}
