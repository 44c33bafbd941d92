// What needs attention: suspect labels, unassigned images, duplicates, and a method's questions.

import { get, post, thumbnail } from "../core/api.js";
import { box, button, choice, count, element, form, link, quiet, row, section } from "../core/dom.js";
import { send } from "../core/rounds.js";
import { href } from "../core/routes.js";
import { clusterName, state } from "../core/state.js";
import { Grid } from "../parts/grid.js";
import { rows } from "../parts/layouts.js";
import { targets } from "../parts/targets.js";
import { view } from "../parts/viewer.js";

const TABS = { suspects: ["Suspect labels", suspects], unassigned: ["Unassigned", unassigned], duplicates: ["Duplicates", duplicates], questions: ["Questions", questions] };
const empty = (text) => element("p", { className: "empty" }, text);

export async function show({ show: name }, signal) {
  name = name in TABS ? name : "suspects";
  const tab = ([key, [text]]) => Object.assign(link(href("tidy", { show: key }), text), { ariaCurrent: key === name ? "page" : null });
  const [content, side] = await TABS[name][1](signal);
  return box(side ? "working" : "", box("stack", element("nav", { ariaLabel: "Things to tidy" }, Object.entries(TABS).map(tab)), content), side);
}

// A grid whose images are confirmed wherever they are moved.
function sortable(images, captionOf, signal) {
  const homes = new Map();
  const describe = (image, place) => (homes.has(image) ? { mark: "moved", caption: `→ ${clusterName(homes.get(image))}` } : { caption: captionOf(place) });
  const grid = new Grid(images, { label: "Images", layout: rows(150), describe, onselect: () => side.refresh(), onview: view, signal });
  function confirm(pairs) {
    const belongs = {};
    for (const [image, home] of pairs) homes.set(image, home), (belongs[home] ??= []).push(image);
    grid.select([]);
    send("correct", { belongs });
  }
  const side = targets({ current: () => ({ grid }), move: (chosen, home) => confirm(chosen.map((image) => [image, home])), signal });
  side.refresh();
  return { grid, side: side.node, confirm };
}

async function suspects(signal) {
  const found = await get("suspects");
  if (!found.length) return [empty("No label is in doubt. Labels that a grouping started from are checked here, and so are colleagues' decisions.")];
  const doubt = ({ cluster, suggestion, source, claim }) => `${clusterName(cluster)}\n${source ? `${source}: ${claim}` : suggestion === cluster ? "doubtful" : `${clusterName(suggestion)}?`}`;
  const { grid, side, confirm } = sortable(found.map((own) => own.image), (place) => doubt(found[place]), signal);
  const settle = (field) => () => confirm(found.filter((own) => grid.selected.has(own.image) && grid.seen.has(own.image) && own[field] >= 0).map((own) => [own.image, own[field]]));
  return [[row(quiet(`${count(found.length, "image")}, the likeliest mistakes first. For the selection:`), button("Take the suggestion", settle("suggestion")), button("Keep the label", settle("cluster"))), grid.node], side];
}

async function unassigned(signal) {
  const [{ kinds, edited }, { images }] = [await get("arrivals"), await post("members", { cluster: -1 })];
  const { grid, side } = sortable(images, () => "", signal);
  const kind = (own) => box("row typical", own.slice(0, 8).map((image) => thumbnail(image)), button(`Start a cluster of ${own.length}`, () => send("adopt", { images: own })));
  const offer = row(`${count(edited.length, "judged file")} changed.`, button("Carry the decisions over", () => send("carry-over")));
  return [[edited.length > 0 && offer, kinds.length > 0 && section("New kinds", kinds.map(kind)), images.length ? grid.node : empty("Every image has a cluster.")], side];
}

async function duplicates() {
  const { total, groups } = await get("duplicates");
  const copy = ({ id, paths }) => element("figure", {}, Object.assign(thumbnail(id), { loading: "lazy" }), paths.slice(0, 4).map((path) => element("figcaption", { title: path }, path.split(/[\\/]/).slice(-2).join("/"))));
  const rest = total > groups.length ? ` The first ${groups.length} are shown; imgrove duplicates lists all.` : "";
  const group = (own) => box("row copies", own.slice(0, 12).map(copy), own.some((image) => image.leaks) && quiet("straddles train and test"));
  return [[quiet(`${count(total, "group")} of copies, each with the one to keep first. Nothing is deleted.${rest}`), row(groups.map(group))]];
}

async function questions() {
  const pairs = await get("questions");
  if (!pairs.length) return [empty(`The method ${state.summary.method} has nothing to ask now.`)];
  const answers = pairs.map(() => choice("Answer", [["", "Not sure"], ["same", "Together"], ["different", "Apart"]]));
  const having = (answer) => pairs.filter((_, place) => answers[place].value === answer);
  const submit = () => send("answers", { same: having("same"), different: having("different") });
  return [[pairs.map((pair, place) => box("row typical", pair.map((image) => thumbnail(image)), answers[place])), form(submit, element("button", { className: "primary" }, "Answer"))]];
}
