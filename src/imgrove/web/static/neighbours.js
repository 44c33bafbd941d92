// The images most like an image, a box on it, or a sketch.

import { get, post, thumbnail } from "./api.js";
import { closeDialog, openDialog, reporting } from "./dialog.js";
import { button, element, menu, row } from "./dom.js";
import { allowBoxes, drawBox, drawLines, figure } from "./figure.js";
import { moveImage, setMark } from "./marks.js";
import { showSearch } from "./search.js";
import { clusterChoices, create, session } from "./session.js";
import { sketchPad } from "./sketch.js";

export function startCluster(image) {
  setMark(image, null);
  create([image]);
}

// A grid of hits, which shows the answer to the latest query only.
function results() {
  const tiles = element("div", { className: "tiles" });
  let latest;
  async function find(query) {
    latest = query;
    const { hits } = query ? await post("searches", { method: "nearest", count: 24, ...query }) : { hits: [] };
    if (latest === query) tiles.replaceChildren(...hits.map((hit) => neighbour(hit, query.using[0] === "strokes")));
  }
  return { tiles, find: reporting(find) };
}

export const showNeighbours = reporting(async (image, cluster) => {
  const [{ paths, outlines }, { tiles, find }] = [await get(`images/${image}`), results()];
  const closing = (work) => (value) => {
    closeDialog();
    work(value);
  };
  const choice = (ariaLabel, none, names) =>
    element("select", { ariaLabel }, new Option(none, ""), names.map((name) => new Option(name, name)));
  const using = choice("Feature space", "default space", session.overview.features);
  const overlay = choice("Outlines", "no outlines", Object.keys(outlines));
  let region = null;
  const search = () => find({ like: [image], region, using: [using.value].filter(Boolean) });
  const picture = figure(element("img", { src: `api/images/${image}/picture`, alt: `Image ${image}`, draggable: false }));
  allowBoxes(picture, (box) => ((region = box), search()));
  using.onchange = search;
  overlay.onchange = () => drawLines(picture, outlines[overlay.value]);
  overlay.hidden = overlay.length < 2;

  const actions = row(
    menu("Move to…", clusterChoices(cluster), closing((home) => moveImage({ image, cluster }, home))),
    button("Search from this image", () => showSearch([image])),
    button("Start a new cluster", closing(() => startCluster(image))),
  );
  const hint = element("p", { className: "quiet" }, "Drag a box on the image to look for what is in it.");
  const facts = paths.slice(0, 5).map((path) => element("p", {}, path));
  openDialog(
    "Nearest neighbours",
    row(element("div", { className: "query" }, picture), element("div", { className: "stack" }, facts, actions, row(using, overlay), hint)),
    tiles,
  );
  await search();
});

export function showSketch() {
  const { tiles, find } = results();
  const { canvas, clear } = sketchPad((upload) => find({ upload, using: ["strokes"] }));
  openDialog("Draw a query", row(canvas, button("Clear", () => (clear(), find(null)))), tiles);
}

function neighbour({ id, score, region }, withSkeleton) {
  const picture = drawBox(figure(thumbnail(id)), region);
  if (withSkeleton) get(`images/${id}?using=strokes`).then(({ outlines }) => drawLines(picture, outlines.skeleton), () => {});
  return element(
    "figure",
    { className: "tile" },
    button(picture, () => showNeighbours(id), { className: "picture" }),
    element("figcaption", {}, score.toFixed(2)),
  );
}
