// Prototypes on the principal plane, with zoom and pan. Each has a cell of its own.

import { thumbnail } from "../core/api.js";
import { box, button, count, element } from "../core/dom.js";
import { clusterName, state } from "../core/state.js";

const MOST_ZOOM = 12;

export function clusterMap({ side, cells }, choose) {
  const plane = box("plane", [...state.clusters.values()].filter(({ id }) => id in cells).map(({ id, name, size, junk, prototype }) => {
    const label = `${clusterName(id)}, ${count(size, "image")}${junk ? ", junk" : ""}`;
    const picture = Object.assign(thumbnail(prototype), { loading: "lazy" });
    const node = button([picture, element("span", {}, junk ? "junk" : (name ?? String(id)))], () => dragged || choose(id), { className: "prototype", title: label, ariaLabel: label });
    node.style.gridArea = `${cells[id][1] + 1} / ${cells[id][0] + 1}`;
    node.dataset.cluster = id;
    return node;
  }));
  const frame = element("div", { className: "map", role: "group", ariaLabel: "Clusters; similar ones lie close together" }, plane);
  let [zoom, dragged] = [1, false];
  plane.style.setProperty("--side", side);

  // The point (x, y) of the frame stays where it is.
  function zoomBy(factor, x = frame.clientWidth / 2, y = frame.clientHeight / 2) {
    const [before, { scrollLeft, scrollTop }] = [zoom, frame];
    plane.style.setProperty("--zoom", (zoom = Math.min(MOST_ZOOM, Math.max(1, zoom * factor))));
    frame.scrollTo(((scrollLeft + x) * zoom) / before - x, ((scrollTop + y) * zoom) / before - y);
  }
  frame.addEventListener("wheel", (event) => {
    const { left, top } = frame.getBoundingClientRect();
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
  }, { passive: false });
  frame.onpointerdown = (down) => {
    const { scrollLeft, scrollTop } = frame;
    dragged = false;
    frame.onpointermove = ({ clientX, clientY, buttons }) => {
      if (!buttons) return (dragged = false);
      dragged ||= Math.hypot(clientX - down.clientX, clientY - down.clientY) > 6;
      if (dragged) frame.scrollTo(scrollLeft + down.clientX - clientX, scrollTop + down.clientY - clientY);
    };
  };
  return { map: frame, zooming: [button("+", () => zoomBy(1.5), { ariaLabel: "Zoom in" }), button("−", () => zoomBy(1 / 1.5), { ariaLabel: "Zoom out" })] };
}
