// One image at full size, with its paths, metadata and outlines. A box on it starts a search.

import { get } from "../core/api.js";
import { box, button, choice, element, fill, quiet, row } from "../core/dom.js";
import { go } from "../core/routes.js";
import { closeDialog, openDialog } from "./dialog.js";
import { allowBoxes, drawLines, figure } from "./figure.js";

const HIDDEN = ["path", "file", "stem", "folder", "extension"];

export async function view(grid) {
  const image = grid.images[grid.cursor];
  const search = (region) => (closeDialog(), go("search", { like: image, region: region?.map((side) => Math.floor(1000 * side) / 1000).join() }));
  const picture = figure(element("img", { src: `api/images/${image}/picture`, alt: `Image ${image}`, draggable: false }));
  const [facts, overlays] = [element("dl"), row()];
  const step = (by) => () => (grid.visit(grid.cursor + by), view(grid));
  const controls = row(button("←", step(-1), { ariaLabel: "Previous" }), button("→", step(1), { ariaLabel: "Next" }), button("Find similar", () => search()));
  const side = box("stack", controls, quiet("Drag a box on the image to look for what is in it."), overlays, facts);
  const dialog = openDialog(`Image ${image}`, "viewer", box("stage", allowBoxes(picture, (region) => region && search(region))), side);
  dialog.onkeydown = ({ key, target }) => target.matches("select") || { ArrowLeft: step(-1), ArrowRight: step(1), f: search }[key]?.();

  const about = await get(`images/${image}`);
  const pairs = [...about.paths.slice(0, 5).map((path) => ["path", path]), ...Object.entries(about.facts).filter(([name, value]) => value !== null && !HIDDEN.includes(name))];
  fill(facts, pairs.map(([name, value]) => [element("dt", {}, name), element("dd", {}, String(value))]));
  const outlines = await get(`images/${image}/outlines`);
  const names = Object.keys(outlines);
  if (names.length) fill(overlays, choice("Outlines", ["no outlines", ...names], null, ({ target }) => drawLines(picture, outlines[target.value])));
}
