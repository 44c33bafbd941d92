// The export dialog.

import { address, post } from "./api.js";
import { closeDialog, form, openDialog } from "./dialog.js";
import { count, element, row } from "./dom.js";
import { marks } from "./marks.js";
import { reload } from "./session.js";

export function showExport() {
  const path = element("input", { type: "text", required: true, placeholder: "~/sorted", ariaLabel: "New folder" });

  async function copyFiles() {
    const { files, destination } = await post("export", { destination: path.value });
    closeDialog();
    await reload(`${count(files, "file")} copied to ${destination}`);
  }

  openDialog(
    "Export",
    marks.size ? element("p", {}, `Apply the round first to include your ${count(marks.size, "pending mark")}.`) : "",
    row(
      element("a", { className: "button", href: address("export.csv"), download: "clusters.csv" }, "Download a CSV"),
      element("span", { className: "quiet" }, "One row for each file, with its cluster."),
    ),
    element("p", {}, "Or copy the files into a new folder, with one subfolder for each cluster that is not junk:"),
    form(copyFiles, path, element("button", {}, "Copy into folders")),
  );
}
