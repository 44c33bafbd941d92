// Search results, and the marks that teach the search.

import { get, post } from "../core/api.js";
import { box, button, choice, count, element, fill, kbd, quiet, row } from "../core/dom.js";
import { listen } from "../core/keys.js";
import { tell } from "../core/notices.js";
import { send } from "../core/rounds.js";
import { clusterName } from "../core/state.js";
import { askText } from "../parts/dialog.js";
import { drawBox, drawLines, figure } from "../parts/figure.js";
import { Grid } from "../parts/grid.js";
import { rows } from "../parts/layouts.js";
import { targets } from "../parts/targets.js";
import { view } from "../parts/viewer.js";
import { queryForm } from "./query.js";

const GUIDE = "Search by words, or drop or paste an image here. Anywhere in imgrove, press v on an image to find similar ones, or to draw a box on it.";

export async function show(settings, signal) {
  const [results, bar] = [box("", element("p", { className: "empty" }, GUIDE)), row()];
  const explore = choice("Explore", [["", "Explore when stuck"], [0, "Stay close"], [0.5, "Explore a little"], [1, "Explore widely"]]);
  const homes = new Map();
  let [grid, key, found, latest, life] = [null, null, new Set(), null, new AbortController()];

  function move(images, home) {
    for (const image of images) homes.set(image, home), found.add(image);
    send("correct", { belongs: { [home]: images } });
  }
  const side = targets({ current: () => grid && { grid }, move, signal });

  function display(hits, withSkeletons) {
    const extra = ({ id, region }) => (picture) => {
      const drawn = drawBox(figure(picture), region);
      if (withSkeletons) get(`images/${id}/outlines`, { using: "strokes" }).then(({ skeleton }) => drawLines(drawn, skeleton));
      return drawn;
    };
    const look = (id) => (homes.has(id) ? { mark: "moved", caption: `→ ${clusterName(homes.get(id))}` } : grid.selected.has(id) ? { mark: "confirmed", caption: "✓ relevant" } : {});
    life.abort();
    life = new AbortController();
    const describe = (id, place) => ({ ...look(id), extra: extra(hits[place]) });
    grid = new Grid(hits.map((hit) => hit.id), { label: "Results", layout: rows(125), describe, onselect: side.refresh, onview: view, signal: AbortSignal.any([signal, life.signal]) });
    fill(results, hits.length ? grid.node : element("p", { className: "empty" }, "No more images."));
    const teaching = key && [button([kbd("Enter"), "Learn and show more"], more, { className: "primary" }), explore];
    fill(bar, teaching, quiet(`Click the relevant ones. ${count(found.size, "image")} found.`), button("Make them a cluster", () => send("create", { images: relevant() }), { className: "push" }), button("Export them", exportFound));
    if (!withSkeletons) grid.node.focus({ preventScroll: true });
    side.refresh();
  }

  const relevant = () => [...new Set([...found, ...grid.chosen().filter((image) => grid.seen.has(image))])];

  async function more() {
    if (!key || results.inert) return;
    found = new Set(relevant());
    const [good, bad] = [true, false].map((wanted) => [...grid.seen].filter((image) => found.has(image) === wanted));
    results.inert = true;
    const marks = { relevant: good, irrelevant: bad, explore: explore.value ? Number(explore.value) : null };
    display((await post(`searches/${key}`, marks).finally(() => (results.inert = false))).hits);
  }

  const exportFound = () =>
    askText("Export to a new folder or .csv", "", async (destination) => {
      const done = await post("export", { images: relevant(), destination });
      tell(`${count(done.files, "file")} exported to ${done.destination}`);
    });

  const query = queryForm(settings, async (asked) => {
    const reply = await post("searches", (latest = asked));
    if (latest !== asked) return;
    [key, found] = [reply.key, new Set()];
    display(reply.hits, asked.using[0] === "strokes");
  }, signal);
  listen({ Enter: more }, signal);
  query.run();
  return box("working", box("stack", query.node, bar, results), side.node);
}
