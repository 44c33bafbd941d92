// A pad to draw a query on.

import { element } from "../core/dom.js";
import { trackDrags } from "./figure.js";

const SIDE = 320;

export function sketchPad(finish) {
  const canvas = element("canvas", { width: SIDE, height: SIDE, className: "pad drawable", role: "img", ariaLabel: "Drawing pad" });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white", lineWidth: 6, lineCap: "round" });
  const clear = () => pen.fillRect(0, 0, SIDE, SIDE);
  const follow = (path) => {
    pen.beginPath();
    for (const [x, y] of [path.at(-2) ?? path[0], path.at(-1)]) pen.lineTo(x * SIDE, y * SIDE);
    pen.stroke();
  };
  clear();
  trackDrags(canvas, follow, () => finish(canvas.toDataURL().split(",")[1]));
  return { canvas, clear };
}
