// How much is confirmed, the estimated accuracy over time, and the audit that feeds it.

import { get, thumbnail } from "../core/api.js";
import { box, button, count, element, link, number, percent, quiet, row, section, svg, table } from "../core/dom.js";
import { send } from "../core/rounds.js";
import { go, href } from "../core/routes.js";
import { clusterName, state, total } from "../core/state.js";
import { Grid } from "../parts/grid.js";
import { rows } from "../parts/layouts.js";
import { view } from "../parts/viewer.js";

export async function show({ audit }, signal) {
  if (audit) return showAudit(signal);
  const [estimates, images] = [await get("estimates"), total("size") + state.summary.unassigned];
  const share = (text, n) => box("stack share", element("b", {}, number(n)), quiet(text), element("progress", { max: images || 1, value: n, ariaLabel: text }));
  const cells = ({ value, low, high, audited, rounds_since }) => [count(rounds_since, "round"), percent(value), `${Math.floor(100 * low)} to ${Math.ceil(100 * high)}%`, audited];
  return box(
    "stack page",
    section(count(images, "image"), row(share("confirmed", total("confirmed")), share("accepted unseen", total("accepted")), share("unassigned", state.summary.unassigned))),
    section(
      "Accuracy",
      row(!state.summary.frozen && link(href("progress", { audit: 1 }), "Check accuracy", "button primary"), quiet("Judge 60 random images, and get an honest estimate of how much is right.")),
      estimates.length > 0 && [chart(estimates), table(["Ago", "Right", "95% interval", "Images checked"], estimates.toReversed().map(cells))],
    ),
  );
}

function chart(estimates) {
  const span = Math.max(1, estimates[0].rounds_since);
  const [x, y] = [({ rounds_since }) => 580 - (520 * rounds_since) / span, (share) => 170 - 160 * share];
  const axis = [0, 0.5, 1].map((share) => [svg("line", { x1: 45, x2: 595, y1: y(share), y2: y(share), class: "rule" }), svg("text", { x: 0, y: y(share) + 4 }, percent(share))]);
  const points = estimates.map((own) => [svg("line", { x1: x(own), x2: x(own), y1: y(own.low), y2: y(own.high) }), svg("circle", { cx: x(own), cy: y(own.value), r: 4 })]);
  const line = svg("polyline", { points: estimates.map((own) => [x(own), y(own.value)]).join(" ") });
  return svg("svg", { viewBox: "0 0 600 180", class: "chart", role: "img", "aria-label": "Estimated accuracy by round, as in the table" }, axis, line, points);
}

async function showAudit(signal) {
  const { version, cards } = await get("audit");
  const grids = cards.map(({ cluster, images }) => {
    const describe = (image) => (grid.selected.has(image) ? { mark: "wrong", caption: "✗ not this" } : {});
    const grid = new Grid(images, { label: `Images of ${clusterName(cluster)}`, layout: rows(110), describe, onview: view, signal });
    return grid;
  });
  async function answer() {
    const [wrong, right] = [true, false].map((chosen) => grids.flatMap((grid) => [...grid.seen].filter((image) => grid.selected.has(image) === chosen)));
    await send("audit", { version, right, wrong });
    go("progress");
  }
  const part = ({ cluster, examples }, place) => box("card", box("row typical", examples.map((image) => thumbnail(image)), element("h2", {}, clusterName(cluster))), grids[place].node);
  return box("stack", element("p", {}, "These images were drawn at random. Click each one that is not like the examples above it."), box("deck audit", cards.map(part)), row(button("The others are right", answer, { className: "primary" })));
}
