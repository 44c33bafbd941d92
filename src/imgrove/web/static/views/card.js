// One cluster's images to judge, and the marks on them that are not yet sent.

import { thumbnail } from "../core/api.js";
import { box, button, count, element, fill, kbd, quiet, row } from "../core/dom.js";
import { clusterName, on, state } from "../core/state.js";
import { Grid } from "../parts/grid.js";
import { view } from "../parts/viewer.js";

export class Card {
  #life = new AbortController();

  // `dealt` is {cluster, images, examples}, with any {selected, homes} from before a reload.
  constructor(dealt, { layout, buttons, onchange, onaccept, ondrop }) {
    const { cluster, images, examples } = (this.dealt = dealt);
    const { signal } = this.#life;
    this.cluster = cluster;
    this.homes = new Map(dealt.homes); // image -> where it was moved to, or null if unsure
    this.grid = new Grid(images, { label: `Images of ${clusterName(cluster)}`, layout, describe: (image) => this.#describe(image), onselect: () => onchange(this), onview: view, signal });
    this.grid.selected = new Set(dealt.selected);

    const title = box("name");
    const name = () => fill(title, element("h2", {}, clusterName(cluster)), state.clusters.has(cluster) && quiet(`${count(state.clusters.get(cluster).size, "image")}, ${state.clusters.get(cluster).confirmed} confirmed`));
    on("clusters", name, signal);
    const typical = element("div", { className: "row typical", role: "img", ariaLabel: "Typical images", title: "Typical images of this cluster" }, examples.map((image) => thumbnail(image)));
    const accept = button([kbd("Enter"), "The rest are right"], () => onaccept(this), { className: "primary" });
    const body = images.length ? [this.grid.node, row(accept, box("quiet hint", "Click the ones that do not belong. If you know where they go, press that cluster's number."))] : quiet("Every image in this cluster has been judged.");
    this.node = element("section", { className: "card", receive: ondrop }, row(typical, name(), box("row push", buttons)), body);
    this.node.dataset.cluster = cluster;
  }

  saved = () => ({ ...this.dealt, selected: this.grid.chosen(), homes: [...this.homes] });

  isUntouched = () => !(this.sent || this.grid.selected.size || this.homes.size);

  close() {
    this.#life.abort();
    this.node.remove();
  }

  // With `rest`, the images that were seen and left alone are confirmed.
  asRound(rest) {
    const round = { belongs: {}, excluded: { [this.cluster]: [] }, skipped: { [this.cluster]: [] } };
    for (const image of this.grid.images) {
      const home = this.homes.has(image) ? this.homes.get(image) : rest && this.grid.seen.has(image) ? this.cluster : undefined;
      if (this.grid.selected.has(image)) rest && round.excluded[this.cluster].push(image);
      else if (home === null) round.skipped[this.cluster].push(image);
      else if (home !== undefined) (round.belongs[home] ??= []).push(image);
    }
    return round;
  }

  #describe(image) {
    if (this.grid.selected.has(image)) return { mark: "wrong", caption: "✗ not this" };
    if (!this.homes.has(image)) return {};
    const home = this.homes.get(image);
    return home === null ? { mark: "unsure", caption: "? not sure" } : { mark: "moved", caption: `→ ${clusterName(home)}` };
  }
}
