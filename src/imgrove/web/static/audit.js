// A random sample to judge, and the estimate that it gives.

import { get, post, thumbnail } from "./api.js";
import { closeDialog, form, openDialog, reporting } from "./dialog.js";
import { button, count, element, row } from "./dom.js";
import { clusterName, reload, session } from "./session.js";

export function describeEstimate({ value, low, high, rounds_since }) {
  const range = `${Math.floor(100 * low)} to ${Math.ceil(100 * high)}%`;
  const age = rounds_since ? `, ${count(rounds_since, "round")} ago` : "";
  return `about ${Math.round(100 * value)}% right (${range})${age}`;
}

export const showAudit = reporting(async () => {
  const { version, cards } = await get("audit");
  const wrong = new Set();

  function tile(image) {
    const node = element("div", { className: "tile" });
    const label = element("span", { className: "destination" });
    const toggle = () => {
      if (wrong.delete(image)) delete node.dataset.verdict;
      else wrong.add(image), (node.dataset.verdict = "wrong");
      label.textContent = wrong.has(image) ? "✗ wrong" : "";
    };
    node.append(button(thumbnail(image), toggle, { className: "picture" }), label);
    return node;
  }

  async function answer() {
    const right = cards.flatMap((card) => card.images).filter((image) => !wrong.has(image));
    const estimate = await post("audit", { version, right, wrong: [...wrong] });
    closeDialog();
    await reload(`The collection is ${describeEstimate(estimate)}.`);
  }

  openDialog(
    "Check accuracy",
    element("p", {}, "These images were drawn at random. Click each one that is in the wrong cluster."),
    ...cards.flatMap(({ cluster, images }) => [
      row(thumbnail(session.clusters.get(cluster).prototype, "badge"), element("b", {}, clusterName(cluster))),
      element("div", { className: "tiles" }, images.map(tile)),
    ]),
    form(answer, element("button", { className: "primary" }, "The others are right")),
  );
});
