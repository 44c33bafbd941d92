// What to search for: words, examples, a file, a box or a sketch, and the options.

import { thumbnail } from "../core/api.js";
import { box, button, choice, element, fill, form, input, labelled, quiet, row } from "../core/dom.js";
import { complain } from "../core/notices.js";
import { adjust, numbers } from "../core/routes.js";
import { clusterName, state } from "../core/state.js";
import { drawBox, figure } from "../parts/figure.js";
import { sketchPad } from "../parts/sketch.js";

const METHODS = ["adaptive", "explore", "compete", "rocchio", "nearest"];
const MAX_FILE = 32 << 20;

// The words, examples and box are in the address. `find` gets each query.
export function queryForm({ like: given, text, region: boxed }, find, signal) {
  const { features, measures } = state.choices;
  const [like, region] = [numbers(given), boxed?.split(",").map(Number) ?? null];
  const words = input(features.includes("siglip2") ? "Words" : "Words (needs siglip2)", { value: text ?? "" });
  const sides = ["inside", "outside"].flatMap((side) => [...state.clusters.keys()].map((id) => [`${side},${id}`, `${side} ${clusterName(id)}`]));
  const fields = {
    method: choice("Method", METHODS, null, run),
    using: choice("Feature space", [["", "default space"], ...features, [features.join(), "all spaces"]], null, run),
    side: choice("Clusters", [["", "in all clusters"], ...sides], null, run),
    measure: choice("Measure for nearest", [["", "default measure"], ...measures], null, run),
    radius: input("Radius for nearest", { type: "number", min: 0, step: "any", onchange: run }),
    where: input("Filter", { onchange: run }),
  };
  const [learned, collapse] = [0, 1].map(() => element("input", { type: "checkbox", onchange: run }));
  const example = box("example", like.map((image) => drawBox(figure(thumbnail(image)), region)));
  let [upload, sketched] = [null, false];

  function run() {
    const [side, cluster] = fields.side.value.split(",");
    const { method, using, measure, radius, where } = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value]));
    if (!upload && !like.length && !text) return;
    return find({
      ...(upload ? { upload } : { like, region }),
      text: (!sketched && text) || null,
      method: sketched || (region && !upload) ? "nearest" : method,
      using: sketched ? ["strokes"] : using.split(",").filter(Boolean),
      learned: learned.checked,
      collapse: collapse.checked,
      measure: measure || null,
      radius: radius ? Number(radius) : null,
      where: where || null,
      ...(side && { [side]: Number(cluster) }),
    });
  }

  function useFile(file) {
    if (!file) return;
    if (file.size > MAX_FILE) return complain(new Error("An example file may be up to 32 MiB."));
    function onload({ target }) {
      [upload, sketched] = [target.result.split(",")[1], false];
      fill(example, quiet(file.name));
      run();
    }
    Object.assign(new FileReader(), { onload }).readAsDataURL(file);
  }
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", (event) => (event.preventDefault(), useFile(event.dataTransfer.files[0])), { signal });
  addEventListener("paste", (event) => useFile(event.clipboardData.files[0]), { signal });

  function draw() {
    const { canvas, clear } = sketchPad((drawn) => (([upload, sketched] = [drawn, true]), run()));
    fill(example, canvas, button("Clear", clear));
  }
  const chooser = element("input", { type: "file", accept: "image/*", ariaLabel: "Example file", onchange: () => useFile(chooser.files[0]) });
  const submit = () => ((text ?? "") === words.value.trim() ? run() : adjust({ text: words.value.trim() }));
  const options = element("details", {}, element("summary", {}, "Options"), row(Object.values(fields), labelled("Use what this grouping has learned", learned), labelled("One of each set of copies", collapse)));
  const top = form(submit, words, element("button", {}, "Find"), chooser, features.includes("strokes") && button("Draw", draw));
  return { node: row(example, box("stack grow", top, options)), run };
}
