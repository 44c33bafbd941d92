// Search by examples, a file or words, with marks.

import { post, thumbnail } from "./api.js";
import { closeDialog, form, openDialog, reporting } from "./dialog.js";
import { button, byId, count, element, row } from "./dom.js";
import { clusterChoices, create, reload, session } from "./session.js";
import { showVerdict, verdictButtons } from "./verdicts.js";

const METHODS = ["adaptive", "explore", "compete", "rocchio", "nearest"];

const choice = (ariaLabel, options) =>
  element("select", { ariaLabel }, options.map(([value, text]) => new Option(text, value)));
const plain = (names) => names.map((name) => [name, name]);

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const onload = ({ target }) => resolve(target.result.split(",")[1]);
    Object.assign(new FileReader(), { onload, onerror: () => reject(new Error("Cannot read that file.")) }).readAsDataURL(file);
  });

// The query's fields, and a function that reads them.
function queryFields(like) {
  const { features, measures } = session.overview;
  const text = element("input", { type: "text", placeholder: "Words", ariaLabel: "Words" });
  const file = element("input", { type: "file", accept: "image/*", ariaLabel: "Example file" });
  const method = choice("Method", plain(METHODS));
  const using = choice("Feature space", [["", "default space"], ...plain(features), [features.join(), "all spaces"]]);
  const sides = ["inside", "outside"].flatMap((side) => clusterChoices().map(([id, name]) => [`${side},${id}`, `${side} ${name}`]));
  const where = choice("Where", [["", "everywhere"], ...sides]);
  const learned = element("input", { type: "checkbox" });
  const measure = choice("Measure", [["", "default measure"], ...plain(measures)]);
  const radius = element("input", { type: "number", min: 0, step: "any", placeholder: "Radius", ariaLabel: "Radius" });
  method.onchange = () => (measure.hidden = radius.hidden = method.value !== "nearest");
  method.onchange();

  async function read() {
    const [side, cluster] = where.value.split(",");
    return {
      like,
      upload: file.files.length ? await base64(file.files[0]) : null,
      text: text.value.trim() || null,
      method: method.value,
      using: using.value.split(",").filter(Boolean),
      learned: learned.checked,
      collapse: byId("collapse").checked,
      measure: measure.value || null,
      radius: radius.value ? Number(radius.value) : null,
      ...(side && { [side]: Number(cluster) }),
    };
  }
  const options = row(method, using, where, measure, radius, element("label", {}, learned, " Use what this grouping has learned"));
  return { main: [...like.map((image) => thumbnail(image, "badge")), text, file], options, read };
}

export function showSearch(like) {
  const { main, options, read } = queryFields(like);
  const tiles = element("div", { className: "tiles" });
  const tally = element("span", { className: "quiet" });
  const path = element("input", { type: "text", required: true, placeholder: "~/found or ~/found.csv", ariaLabel: "Export to" });
  let key, shown, verdicts;

  const having = (verdict, images) => images.filter((image) => verdicts.get(image) === verdict);
  const relevant = () => having("right", [...verdicts.keys()]);
  const recount = () => (tally.textContent = `${count(relevant().length, "image")} marked ✓`);

  function tile(image) {
    const node = element("div", { className: "tile" }, thumbnail(image));
    node.append(
      verdictButtons((verdict) => {
        if (verdicts.get(image) === verdict) verdicts.delete(image);
        else verdicts.set(image, verdict);
        showVerdict(node, verdicts.get(image));
        recount();
      }),
    );
    node.dataset.image = image;
    showVerdict(node, verdicts.get(image));
    return node;
  }

  function display({ hits }) {
    shown = hits.map((hit) => hit.id);
    tiles.replaceChildren(...(shown.length ? shown.map(tile) : ["No more images."]));
    actions.hidden = exporting.hidden = false;
    more.hidden = !key;
    byId("dialog").querySelector(".problem").textContent = "";
    recount();
  }

  async function start() {
    const result = await post("searches", await read());
    key = result.key;
    verdicts = new Map(like.map((image) => [image, "right"]));
    display(result);
  }

  async function exportRelevant() {
    const { files, destination } = await post("export-images", { images: relevant(), destination: path.value });
    closeDialog();
    await reload(`${count(files, "file")} exported to ${destination}`);
  }

  const next = async () =>
    display(await post(`searches/${key}`, { relevant: having("right", shown), irrelevant: having("wrong", shown) }));
  const more = button("Learn and show more", reporting(next), { className: "primary" });
  const cluster = () => (closeDialog(), create(relevant()));
  const actions = row(more, tally, button("Make the ✓ a cluster", cluster, { className: "push" }));
  const exporting = form(exportRelevant, path, element("button", {}, "Export the ✓"));
  actions.hidden = exporting.hidden = true;
  openDialog("Search", form(start, ...main, element("button", {}, "Find")), options, tiles, actions, exporting);
  if (like.length) reporting(start)();
}
