// The groups of copies.

import { get, thumbnail } from "./api.js";
import { openDialog, reporting } from "./dialog.js";
import { count, element } from "./dom.js";

function copy({ id, paths }) {
  const names = paths.map((path) => element("figcaption", { title: path }, path.split(/[\\/]/).pop()));
  return element("figure", { className: "tile" }, thumbnail(id), names);
}

export const showDuplicates = reporting(async () => {
  const { total, groups } = await get("duplicates");
  const rest = total > groups.length ? ` The first ${groups.length} are shown; imgrove duplicates lists all.` : "";
  openDialog(
    "Duplicates",
    element("p", {}, `${count(total, "group")} of copies, each with its largest first. Nothing is deleted.${rest}`),
    ...groups.map((group) => element("div", { className: "tiles" }, group.map(copy))),
  );
});
