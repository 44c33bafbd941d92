// Wires the page together: the header, the view in the address, and news from the server.

import { get, grouping, scope } from "./core/api.js";
import { byId, count, element, fill, number } from "./core/dom.js";
import { listen } from "./core/keys.js";
import { complain, reconnected, tell } from "./core/notices.js";
import { allSent, resend, send, unsent } from "./core/rounds.js";
import { route } from "./core/routes.js";
import { loadState, on, state, total } from "./core/state.js";
import { showHelp } from "./parts/help.js";
import * as browse from "./views/browse.js";
import * as library from "./views/library.js";
import * as overview from "./views/overview.js";
import * as progress from "./views/progress.js";
import * as review from "./views/review.js";
import * as search from "./views/search.js";
import * as tidy from "./views/tidy.js";

const VIEWS = { overview, review, browse, search, tidy, progress, library };
const PASSIVE = ["overview", "library"]; // these may be redrawn without disturbing any work
const POLL_MS = 1000;

const main = document.querySelector("main");
let life = new AbortController();
let known = {};

async function showView() {
  const { view, settings } = route();
  life.abort();
  const { signal } = (life = new AbortController());
  for (const tab of document.querySelectorAll("header nav a")) tab.ariaCurrent = tab.hash === `#/${view}` ? "page" : null;
  if (!state.summary) return;
  main.inert = true;
  const content = await allSent().then(() => (VIEWS[view] ?? overview).show(settings, signal)).catch((error) => error);
  if (signal.aborted) return;
  const failed = content instanceof Error;
  if (failed && !content.status) complain(content);
  fill(main, failed ? element("p", { className: "empty" }, content.message, " ", element("a", { href: location.hash === `#/${view}` ? "#/overview" : `#/${view}` }, "Start again")) : content);
  Object.assign(main, { inert: false, scrollTop: 0 }).dataset.view = view;
  main.querySelector(".grid")?.focus({ preventScroll: true });
}

function showHeader() {
  const { rounds, undone, clusters, unassigned } = state.summary;
  byId("totals").textContent = `${count(total("size") + unassigned, "image")} · ${count(clusters.length, "cluster")} · ${number(total("confirmed"))} confirmed`;
  byId("undo").disabled = !rounds;
  byId("redo").disabled = !undone;
  fill(byId("groupings"), state.choices.groupings.map((name) => new Option(name, name))).value = grouping;
}

function showWork({ title, doing, done, total: all, error, identity }) {
  const [text, bar] = byId("work").children;
  document.title = `${(byId("title").textContent = title)} · imgrove`;
  byId("work").hidden = !doing || (!all && Boolean(identity));
  text.textContent = doing === "clustering" ? "Clustering…" : all ? `Indexing: ${number(done)} of ${count(all, "file")}` : "Looking for images…";
  if (all && doing === "indexing") Object.assign(bar, { max: all, value: done });
  else bar.removeAttribute("value");
  if (error && error !== known.error) complain(new Error(error));
  if (identity) return;
  const waiting = "The first clusters appear here shortly. You can correct them while the rest is indexed.";
  fill(main, element("p", { className: "empty" }, doing ? waiting : `There is no grouping called ${grouping}.`));
}

// Notices indexing, a grouping that was made or replaced, and rounds made elsewhere.
async function poll() {
  try {
    const status = await get("status");
    reconnected();
    showWork(status);
    if (status.identity && status.stamp !== known.stamp && !unsent().length) {
      const [isNew, before] = [status.identity !== scope.identity, JSON.stringify([state.summary, state.choices])];
      if (isNew) scope.identity = "";
      await loadState();
      if (isNew) resend();
      const changed = before !== JSON.stringify([state.summary, state.choices]);
      if (isNew || (changed && PASSIVE.includes(route().view) && !main.querySelector("input:focus"))) showView();
      known.stamp = status.stamp;
    }
    known = { ...status, stamp: known.stamp };
  } catch (error) {
    complain(error);
  }
  setTimeout(poll, state.summary ? POLL_MS : POLL_MS / 4);
}

async function step(direction) {
  const reply = await send(direction);
  if (reply) tell(reply.result ? `${direction === "undo" ? "Undone" : "Redone"}.` : `There is nothing of yours to ${direction}.`);
}

on("clusters", showHeader);
on("shape", showView);
addEventListener("hashchange", () => (tell(""), showView()));
byId("groupings").onchange = ({ target }) => library.openGrouping(target.value);
byId("undo").onclick = () => step("undo");
byId("redo").onclick = () => step("redo");
byId("help").onclick = showHelp;
listen({ "?": showHelp, u: () => step("undo"), U: () => step("redo"), "Ctrl+z": () => step("undo"), "Ctrl+Z": () => step("redo") });
poll();
