// Tiles of images, any number of them: only those near the window exist. It knows which were seen.

import { thumbnail } from "../core/api.js";
import { box, element, fill } from "../core/dom.js";
import { allowSelecting } from "./selecting.js";

const AHEAD = 400; // pixels beyond the window
let made = 0;

export class Grid {
  selected = new Set();
  seen = new Set();
  cursor = 0;
  #tiles = new Map();
  #loaded = new Set();

  // `describe(image, place)` gives a tile's {mark, caption, extra}.
  constructor(images, { label, layout, describe = () => ({}), onselect = () => {}, onview, signal }) {
    Object.assign(this, { images, describe, onselect, onview, id: `grid${made++}` });
    this.node = element("div", { className: "grid", role: "listbox", tabIndex: 0, ariaLabel: label, ariaMultiSelectable: "true" });
    const arrange = () => {
      this.layout = layout(this.node.clientWidth, images.length);
      this.node.style.height = `${this.layout.height}px`;
      this.draw();
    };
    const observer = new ResizeObserver(() => requestAnimationFrame(arrange));
    observer.observe(this.node);
    signal.addEventListener("abort", () => observer.disconnect());
    addEventListener("scroll", () => this.draw(), { capture: true, passive: true, signal });
    addEventListener("resize", arrange, { signal });
    this.arrange = arrange;
    allowSelecting(this);
  }

  chosen = () => [...this.selected];

  select(images) {
    this.selected = new Set(images);
    this.draw();
    this.onselect(this);
  }

  draw() {
    if (!this.layout || !this.node.isConnected) return;
    const [top, main] = [this.node.getBoundingClientRect().top, document.querySelector("main").getBoundingClientRect()];
    const [first, last] = this.layout.band(main.top - top - AHEAD, main.bottom - top + AHEAD);
    for (const [place, tile] of this.#tiles) {
      if (place >= first && place < last) continue;
      tile.querySelector("img").removeAttribute("src"); // stops a download that is no longer wanted
      tile.remove();
      this.#tiles.delete(place);
    }
    for (let place = first; place < last; place++) {
      const [image, { x, y, side }] = [this.images[place], this.layout.square(place)];
      const tile = this.#tiles.get(place) ?? this.#make(place);
      const { mark = "", caption = "" } = this.describe(image, place);
      Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${side}px`, height: `${side}px` });
      Object.assign(tile, { ariaSelected: String(this.selected.has(image)), ariaLabel: `Image ${image} ${caption}`.trim() });
      tile.classList.toggle("cursor", place === this.cursor);
      tile.dataset.mark = mark;
      if (tile.lastChild.textContent !== caption) tile.lastChild.textContent = caption;
      const middle = top + y + side / 2;
      if (this.#loaded.has(image) && middle > main.top && middle < main.bottom && !document.hidden) this.seen.add(image);
    }
    if (this.#tiles.has(this.cursor)) this.node.setAttribute("aria-activedescendant", `${this.id}-${this.cursor}`);
    else this.node.removeAttribute("aria-activedescendant");
  }

  // Moves the cursor, and scrolls to it.
  visit(place) {
    this.cursor = Math.max(0, Math.min(this.images.length - 1, place));
    const [main, { y, side }] = [document.querySelector("main"), this.layout.square(this.cursor)];
    const top = this.node.getBoundingClientRect().top - main.getBoundingClientRect().top + y;
    main.scrollBy(0, Math.min(0, top - 80) + Math.max(0, top + side + 8 - main.clientHeight));
    this.draw();
  }

  #make(place) {
    const image = this.images[place];
    const picture = thumbnail(image);
    const tile = element("div", { className: "tile", role: "option", id: `${this.id}-${place}`, place });
    if (picture.complete && picture.naturalWidth) this.#loaded.add(image);
    else picture.onload = () => (this.#loaded.add(image), this.#drawSoon());
    fill(tile, this.describe(image, place).extra?.(picture) ?? picture, box("caption")).dataset.image = image;
    this.#tiles.set(place, this.node.appendChild(tile));
    return tile;
  }

  #drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }
}
