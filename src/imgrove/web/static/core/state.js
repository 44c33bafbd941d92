// What is known of the grouping, shared by all views.

import { get, scope } from "./api.js";

export const state = { summary: null, clusters: new Map(), choices: null, lastRound: null };

// "clusters": sizes or names changed. "shape": anything may have, so views start afresh.
const events = new EventTarget();
export const announce = (kind) => events.dispatchEvent(new Event(kind));
export const on = (kind, listener, signal) => events.addEventListener(kind, listener, { signal });

export const clusterName = (id) => (id < 0 ? "Unassigned" : (state.clusters.get(id)?.name ?? `Cluster ${id}`));
export const total = (field) => state.summary.clusters.reduce((sum, cluster) => sum + cluster[field], 0);

export function setSummary(summary) {
  scope.identity = summary.identity;
  Object.assign(state, { summary, clusters: new Map(summary.clusters.map((cluster) => [cluster.id, cluster])) });
  announce("clusters");
}

export async function loadState() {
  state.choices = await get("choices");
  setSummary(await get("clusters"));
}

// Kept in the browser for each grouping, so that a reload loses nothing.
export const kept = {
  read: (key, otherwise) => JSON.parse(sessionStorage.getItem(`${scope.identity} ${key}`)) ?? otherwise,
  write(key, value) {
    try {
      sessionStorage.setItem(`${scope.identity} ${key}`, JSON.stringify(value));
    } catch {
      // Too large to keep across a reload. It is still in memory, and leaving the page asks first.
    }
  },
};
