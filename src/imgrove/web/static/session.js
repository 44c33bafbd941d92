// What the page shows, and every action that changes it.

import { get, post, scope } from "./api.js";
import { byId, count } from "./dom.js";
import { asRound, dropMarks, followMerge, marks } from "./marks.js";

const REVIEW_CLUSTERS = 5;

export const session = { overview: null, clusters: new Map(), cards: new Map(), reviewing: false };
export const sessionEvents = new EventTarget();

export const clusterName = (id) => session.clusters.get(id)?.name ?? `Cluster ${id}`;

export const clusterChoices = (except) =>
  [...session.clusters.keys()].filter((id) => id !== except).map((id) => [id, clusterName(id)]);

let queue = Promise.resolve();
let fading;

// Runs actions one after another. What an action returns or throws is shown as a message.
const action = (work) => (...values) => {
  queue = queue.then(async () => {
    document.body.ariaBusy = "true";
    try {
      tell(await work(...values));
    } catch (error) {
      tell(error.message, "error");
    }
    sessionEvents.dispatchEvent(new Event("change"));
    document.body.ariaBusy = "false";
  });
  return queue;
};

function tell(text = "", kind = "") {
  const message = Object.assign(byId("message"), { textContent: text, className: kind });
  clearTimeout(fading);
  if (!kind) fading = setTimeout(() => (message.textContent = ""), 8000);
}

async function loadOverview() {
  session.overview = await get("overview");
  scope.identity = session.overview.identity;
  session.clusters = new Map(session.overview.clusters.map((cluster) => [cluster.id, cluster]));
  const gone = (id) => id !== undefined && !session.clusters.has(id);
  dropMarks((mark) => gone(mark.cluster) || gone(mark.home));
  for (const id of session.cards.keys()) if (gone(id)) session.cards.delete(id);
}

async function deal(clusters) {
  const cards = new Map();
  for (const cluster of new Set(clusters)) {
    if (session.clusters.has(cluster)) cards.set(cluster, (await post("card", { cluster, collapse: byId("collapse").checked })).images);
  }
  return cards;
}

async function refresh(...first) {
  await loadOverview();
  session.cards = await deal([...first, ...session.cards.keys()]);
}

async function dealReview() {
  const cards = await post("review", { clusters: REVIEW_CLUSTERS, collapse: byId("collapse").checked });
  session.cards = new Map(cards.map((card) => [card.cluster, card.images]));
  session.reviewing = true;
  document.querySelector("main").scrollTo(0, 0);
}

// Marks made while the request is under way stay for the next round.
async function sendMarks() {
  if (!marks.size) return 0;
  const sent = new Set(marks.values());
  const { moved } = await post("correct", asRound());
  dropMarks((mark) => sent.has(mark));
  return moved;
}

// Pending marks go first, since the clusters that they name may not outlive the change.
const restructuring = (work) =>
  action(async (...values) => {
    await sendMarks();
    return work(...values);
  });

export const reload = action(async (message) => {
  await refresh();
  return message;
});

export const applyRound = action(async () => {
  if (!marks.size) return;
  const moved = await sendMarks();
  if (session.reviewing) await loadOverview().then(dealReview);
  else await refresh();
  return `Round ${session.overview.rounds} saved: ${count(moved, "image")} changed cluster.`;
});

export const reviewNext = action(async () => {
  if (marks.size) await sendMarks().then(loadOverview);
  await dealReview();
  if (!session.cards.size) return "Nothing new is left. Open a cluster to see what you skipped.";
});

export const toggleCard = action(async (cluster) => {
  session.reviewing = false;
  if (session.cards.delete(cluster)) return;
  session.cards = new Map([...(await deal([cluster])), ...session.cards]);
  document.querySelector("main").scrollTo(0, 0);
});

export const step = action(async (direction) => {
  await post(direction);
  await refresh();
  return direction === "undo" ? "Undone." : "Redone.";
});

export const rename = action(async (cluster, name) => {
  await post("rename", { cluster, name });
  await loadOverview();
});

export const setAside = action(async (cluster, junk) => {
  await post("set-aside", { cluster, junk });
  await loadOverview();
});

export const create = restructuring(async (images) => {
  const { cluster } = await post("create", { images });
  await refresh(cluster);
  return `${clusterName(cluster)} created.`;
});

// Here the marks go second: they could empty the absorbed cluster, and start it on other images.
export const merge = action(async (kept, absorbed) => {
  await post("merge", { kept, absorbed });
  followMerge(kept, absorbed);
  await sendMarks();
  await refresh(kept);
  return `Merged into ${clusterName(kept)}.`;
});

// Images marked wrong in the cluster serve as examples of the part to split off.
export const split = action(async (cluster) => {
  const examples = asRound().excluded[cluster];
  const result = await post("split", { cluster, examples });
  dropMarks((_, image) => examples?.includes(image));
  await sendMarks();
  await refresh(cluster, result.cluster);
  return `${clusterName(result.cluster)} split off.`;
});

export const setLevel = restructuring(async (k) => {
  await post("level", { k });
  await refresh();
  return `Now ${count(session.clusters.size, "cluster")}.`;
});
