// The library: export, groupings, feature spaces, and the files that were skipped.

import { address, get, post } from "../core/api.js";
import { box, button, choice, count, element, form, input, labelled, number, quiet, row, section, table } from "../core/dom.js";
import { tell } from "../core/notices.js";
import { state } from "../core/state.js";

const DOWNLOADS = { "clusters.csv": "CSV", "clusters.parquet": "Parquet", "counts.csv": "Counts", "backup.imgrove": "Backup of your work" };

export const openGrouping = (grouping) => location.assign(`?${new URLSearchParams({ grouping })}`);

const checkbox = () => element("input", { type: "checkbox" });
const submit = (text) => element("button", {}, text);

export async function show() {
  const { folder, store, images, files, offline, spaces, columns, ignored, unreadable, skipped } = await get("library");
  const others = Object.entries(ignored).map(([extension, n]) => `${number(n)} ${extension}`);
  return box(
    "stack page",
    section("Export", row(Object.entries(DOWNLOADS).map(([name, text]) => element("a", { className: "button", href: address(`download/${name}`), download: name }, text))), exporting()),
    section("Sort the same images another way", newGrouping(), !state.summary.frozen && snapshot()),
    section("Feature spaces", row(state.choices.features.join(", "), folder && adding(spaces))),
    section(
      "Files",
      row(`${count(images, "image")} in ${count(files, "file")}${offline ? `, ${number(offline)} offline` : ""}`, folder && button("Look for new files", () => post("update"))),
      quiet(`Images: ${folder ?? "your own vectors"}`),
      quiet(`Store: ${store}`),
      quiet(`Columns for filters: ${columns.join(", ")}`),
    ),
    section(`${count(unreadable, "file")} skipped`, others.length > 0 && quiet(`Not images: ${others.join(", ")}`), unreadable > 0 && table(["File", "Reason"], skipped)),
  );
}

function exporting() {
  const [destination, where, confirmed] = [input("New folder, .csv or .parquet", { required: true }), input("Filter"), checkbox()];
  const least = input("Least confidence", { type: "number", min: 0, max: 1, step: "any" });
  const link = choice("Files", [["copy", "copies"], ["hard", "hard links"], ["symbolic", "symbolic links"]]);
  async function write() {
    const done = await post("export", { destination: destination.value, where: where.value || null, confirmed: confirmed.checked, min_confidence: Number(least.value), link: link.value });
    tell(`${count(done.files, "file")} exported to ${done.destination}`);
  }
  return form(write, destination, link, where, least, labelled("Confirmed only", confirmed), submit("Export"));
}

function newGrouping() {
  const [name, k, classes, where] = [input("Name of the grouping", { required: true }), input("Clusters", { type: "number", min: 1 }), input("Or classes: cat, dog"), input("Only where")];
  const [method, using, folders] = [choice("Method", state.choices.methods), choice("Feature space", state.choices.features), checkbox()];
  async function create() {
    const given = { name: name.value, k: Number(k.value) || null, method: method.value, using: using.value, where: where.value || null, from_folders: folders.checked };
    openGrouping((await post("groupings", { ...given, classes: classes.value.split(",").filter((text) => text.trim()) })).name);
  }
  return form(create, name, k, classes, where, method, using, labelled("Start from folder names", folders), submit("Cluster"));
}

function snapshot() {
  const name = input("Name of a snapshot", { required: true });
  return form(async () => openGrouping((await post("snapshot", { name: name.value })).name), name, submit("Freeze this grouping"));
}

function adding(spaces) {
  const feature = choice("Feature space to add", spaces.filter((name) => !state.choices.features.includes(name)));
  return form(() => post("update", { feature: feature.value }), feature, submit("Add"), quiet("siglip2 gives search by words (1.5 GB), parts by a box, strokes by a sketch."));
}
