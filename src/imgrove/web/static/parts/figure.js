// A picture with things drawn over it: outlines, a matching region, or a box that the person drags.

import { element, svg } from "../core/dom.js";

const LEAST_BOX = 0.02;

// The overlay's coordinates are fractions of the picture, whatever size it is shown at.
export function figure(image) {
  const overlay = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" });
  const node = element("span", { className: "figure" }, image, overlay);
  const fit = () => node.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
  image.addEventListener("load", fit);
  if (image.naturalWidth) fit();
  return node;
}

function redraw(node, className, shapes) {
  node.querySelectorAll(`.${className}`).forEach((old) => old.remove());
  for (const drawn of shapes) drawn.classList.add(className);
  node.querySelector("svg").append(...shapes);
  return node;
}

export const drawLines = (node, lines = []) =>
  redraw(node, "outline", lines.map((line) => svg("polyline", { points: line.join(" ") })));

export const drawBox = (node, box) =>
  redraw(node, "box", box ? [svg("rect", { x: box[0], y: box[1], width: box[2], height: box[3] })] : []);

// Calls `follow` with each position of a drag on the node, as fractions of it, and `finish` at its end.
export function trackDrags(node, follow, finish = () => {}) {
  const within = (value) => Math.min(1, Math.max(0, value));
  node.onpointerdown = (down) => {
    const path = [];
    node.setPointerCapture(down.pointerId);
    node.onpointermove = ({ clientX, clientY }) => {
      const { left, top, width, height } = node.getBoundingClientRect();
      path.push([within((clientX - left) / width), within((clientY - top) / height)]);
      follow(path);
    };
    node.onpointermove(down);
    node.onlostpointercapture = () => {
      node.onpointermove = null;
      finish(path);
    };
  };
}

// `choose` gets [x, y, width, height], or null after a click.
export function allowBoxes(node, choose) {
  function boxOf(path) {
    const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
    const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    return Math.min(box[2], box[3]) < LEAST_BOX ? null : box;
  }
  node.classList.add("drawable");
  trackDrags(node, (path) => drawBox(node, boxOf(path)), (path) => choose(boxOf(path)));
  return node;
}
