// The help sheet.

import { element, kbd, table } from "../core/dom.js";
import { openDialog } from "./dialog.js";

const KEYS = [
  ["Click, Space", "Select an image. In Review, that marks it as wrong."],
  ["Shift", "With a click or an arrow, select a range. Or drag a band across the images."],
  ["Arrows", "Move between images. Tab moves between cards and controls."],
  ["Enter", "Review: the rest are right. Search: the selected are relevant, show more."],
  ["1 – 9, m", "Move the selection to a likely cluster, or to one by name. Or drag it there."],
  ["n", "Start a new cluster from the selection."],
  ["?", "This sheet."],
  ["k", "Review: not sure about the selection, or about the whole card."],
  ["a, c, x", "Browse: accept all down to the cursor; confirm the selection; exclude it."],
  ["v, right click", "See an image at full size. There, f finds similar ones."],
  ["r, g, p, j", "Rename, merge, split (off the selection), or set aside as junk."],
  ["u, Shift+u", "Undo and redo, to any depth."],
  ["Esc", "Clear the selection, or close a dialog."],
];

export function showHelp() {
  openDialog(
    "How it works",
    "",
    element("p", {}, "Correct a few images, and the whole collection is sorted again your way. Every round is saved at once and can be undone. Your files are never changed."),
    table(["Key", "Does"], KEYS.map(([keys, does]) => [kbd(keys), does])),
  );
}
