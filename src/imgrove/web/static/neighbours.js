// An image and the images most like it.

import { get, thumbnail } from "./api.js";
import { closeDialog, openDialog, reporting } from "./dialog.js";
import { button, element, menu, row } from "./dom.js";
import { moveImage, setMark } from "./marks.js";
import { showSearch } from "./search.js";
import { clusterChoices, create } from "./session.js";

export function startCluster(image) {
  setMark(image, null);
  create([image]);
}

export const showNeighbours = reporting(async (image, cluster) => {
  const { paths, hits } = await get(`images/${image}/neighbours`);
  const closing = (work) => (value) => {
    closeDialog();
    work(value);
  };
  const actions = row(
    menu("Move to…", clusterChoices(cluster), closing((home) => moveImage({ image, cluster }, home))),
    button("Search from this image", () => showSearch([image])),
    button("Start a new cluster", closing(() => startCluster(image))),
  );
  openDialog(
    "Nearest neighbours",
    row(
      thumbnail(image, "query"),
      element("div", { className: "stack" }, paths.slice(0, 5).map((path) => element("p", {}, path)), actions),
    ),
    element("div", { className: "tiles" }, hits.map(neighbour)),
  );
});

function neighbour({ id, score }) {
  return element(
    "figure",
    { className: "tile" },
    button(thumbnail(id), () => showNeighbours(id), { className: "picture" }),
    element("figcaption", {}, score.toFixed(2)),
  );
}
