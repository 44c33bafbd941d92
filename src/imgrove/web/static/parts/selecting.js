// Selecting in a grid: click, Shift for a range, a rubber band, the keyboard; and dragging a selection.

import { box, count } from "../core/dom.js";

const SLIP = 6; // pixels that a click may move

export function allowSelecting(grid) {
  let anchor = 0;
  const range = (a, b) => grid.images.slice(Math.min(a, b), Math.max(a, b) + 1);
  function choose(place, extend) {
    const [image, others] = [grid.images[place], grid.chosen()];
    grid.cursor = place;
    if (extend) return grid.select([...others, ...range(anchor, place)]);
    anchor = place;
    grid.select(grid.selected.has(image) ? others.filter((other) => other !== image) : [...others, image]);
  }

  grid.node.onkeydown = (event) => {
    const { columns } = grid.layout;
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, PageUp: -4 * columns, PageDown: 4 * columns, Home: -Infinity, End: Infinity };
    if (!grid.images.length || event.altKey) return;
    if (event.key in steps) {
      const from = grid.cursor;
      grid.visit(from + steps[event.key]);
      if (event.shiftKey) grid.select([...grid.chosen(), ...range(from, grid.cursor)]);
    } else if (event.key === " ") choose(grid.cursor, event.shiftKey);
    else if (event.key === "Escape") grid.select([]);
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) grid.select([...grid.seen]);
    else if (event.key === "v" && !event.ctrlKey && !event.metaKey) grid.onview?.(grid);
    else return;
    event.preventDefault();
  };

  grid.node.oncontextmenu = (event) => {
    grid.cursor = event.target.closest(".tile")?.place ?? grid.cursor;
    event.preventDefault();
    grid.onview?.(grid);
  };

  grid.node.onpointerdown = (down) => {
    if (down.button) return;
    const place = down.target.closest(".tile")?.place;
    const gesture = grid.selected.has(grid.images[place]) ? dragging(grid) : banding(grid, down);
    let moved = false;
    grid.node.setPointerCapture(down.pointerId);
    grid.node.onpointermove = (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLIP;
      if (moved) gesture.move(event);
    };
    grid.node.onpointerup = grid.node.onpointercancel = (event) => {
      grid.node.onpointermove = grid.node.onpointerup = grid.node.onpointercancel = null;
      gesture.node.remove();
      if (moved) gesture.end?.(event.type === "pointerup");
      else if (place !== undefined && event.type === "pointerup") choose(place, event.shiftKey);
    };
  };
}

function banding(grid, down) {
  const [node, before] = [box("band"), grid.chosen()];
  const within = ({ clientX, clientY }, { left, top } = grid.node.getBoundingClientRect()) => [clientX - left, clientY - top];
  const [x0, y0] = within(down);
  function move(event) {
    const [x1, y1] = within(event);
    const [left, top, right, bottom] = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    Object.assign(grid.node.appendChild(node).style, { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` });
    const [first, last] = grid.layout.band(top, bottom);
    const touches = ({ x, y, side }) => x < right && x + side > left && y < bottom && y + side > top;
    grid.select([...before, ...grid.images.slice(first, last).filter((_, offset) => touches(grid.layout.square(first + offset)))]);
  }
  return { node, move };
}

// Any element with a function `receive` is a place to drop on.
function dragging(grid) {
  const node = box("ghost", count(grid.selected.size, "image"));
  let target;
  function move({ clientX, clientY }) {
    Object.assign(document.body.appendChild(node).style, { left: `${clientX + 12}px`, top: `${clientY + 12}px` });
    target?.classList.remove("drop-target");
    target = document.elementsFromPoint(clientX, clientY).find((own) => own.receive && !own.contains(grid.node));
    target?.classList.add("drop-target");
  }
  function end(dropped) {
    target?.classList.remove("drop-target");
    if (dropped) target?.receive();
  }
  return { node, move, end };
}
