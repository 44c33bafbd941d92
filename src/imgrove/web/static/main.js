// Wires the page together, and draws its header.

import { grouping, post } from "./api.js";
import { describeEstimate, showAudit } from "./audit.js";
import { renderCards, renderMarks } from "./cards.js";
import { form, openDialog } from "./dialog.js";
import { acceptDrops, byId, count, element } from "./dom.js";
import { showDuplicates } from "./duplicates.js";
import { showExport } from "./export.js";
import { renderMap } from "./map.js";
import { dropMarks, markEvents, marks } from "./marks.js";
import { showSketch, startCluster } from "./neighbours.js";
import { showQuestions } from "./questions.js";
import { showSearch } from "./search.js";
import { applyRound, reload, reviewNext, session, sessionEvents, step } from "./session.js";

const openGrouping = (name) => location.assign(`?${new URLSearchParams({ grouping: name })}`);

function showNewGrouping() {
  const name = element("input", { type: "text", required: true, placeholder: "Name", ariaLabel: "Name" });
  const k = element("input", { type: "number", min: 1, placeholder: "Clusters (optional)", ariaLabel: "Clusters" });
  const classes = element("input", { type: "text", placeholder: "Or classes: cat, dog", ariaLabel: "Classes" });
  const [method, using] = [["Method", session.overview.methods], ["Feature space", session.overview.features]].map(
    ([ariaLabel, names]) => element("select", { ariaLabel }, names.map((text) => new Option(text))),
  );
  const submit = async () => {
    const names = classes.value.split(",").filter((text) => text.trim());
    openGrouping((await post("groupings", { name: name.value, k: Number(k.value) || null, classes: names, method: method.value, using: using.value })).name);
  };
  openDialog(
    "New grouping",
    element("p", {}, "Sort the same images another way. Each grouping has its own clusters and corrections."),
    form(submit, name, k, classes, method, using, element("button", { className: "primary" }, "Cluster")),
  );
}

function renderHeader() {
  const { title, groupings, clusters, rounds, undone, estimate, unreadable } = session.overview;
  const total = (field) => clusters.reduce((sum, cluster) => sum + cluster[field], 0);
  document.title = `${title} · imgrove`;
  byId("title").textContent = title;
  byId("groupings").replaceChildren(...groupings.map((name) => new Option(name, name)), new Option("New grouping…", ""));
  byId("groupings").value = grouping;
  byId("totals").textContent = [
    `${count(total("size"), "image")} in ${count(clusters.length, "cluster")}`,
    `${total("confirmed").toLocaleString("en")} confirmed`,
    estimate && describeEstimate(estimate),
    unreadable && count(unreadable, "unreadable file"),
  ].filter(Boolean).join(" · ");
  byId("sketch").hidden = !session.overview.features.includes("strokes");
  byId("questions").hidden = !session.overview.asks;
  byId("undo").disabled = !rounds;
  byId("redo").disabled = !undone;
}

sessionEvents.addEventListener("change", () => {
  if (!session.overview) return;
  renderHeader();
  renderMap();
  renderCards();
});

markEvents.addEventListener("change", () => {
  renderMarks();
  byId("apply").disabled = byId("clear").disabled = !marks.size;
  byId("apply").textContent = marks.size ? `Apply round (${marks.size})` : "Apply round";
});

byId("groupings").onchange = ({ target }) => {
  const name = target.value;
  target.value = grouping;
  if (name) openGrouping(name);
  else showNewGrouping();
};
byId("apply").onclick = () => applyRound();
byId("clear").onclick = () => dropMarks();
byId("review").onclick = () => reviewNext();
byId("undo").onclick = () => step("undo");
byId("redo").onclick = () => step("redo");
byId("search").onclick = () => showSearch([]);
byId("sketch").onclick = showSketch;
byId("questions").onclick = () => showQuestions();
byId("duplicates").onclick = () => showDuplicates();
byId("collapse").onchange = () => reload();
byId("audit").onclick = () => showAudit();
byId("export").onclick = showExport;
acceptDrops(byId("new-cluster"), ({ image }) => startCluster(image));
addEventListener("beforeunload", (event) => marks.size && event.preventDefault());

reload();
