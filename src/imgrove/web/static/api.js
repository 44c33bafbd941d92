// The server. Addresses are relative, so the page works under any prefix.

import { element } from "./dom.js";

export const grouping = new URLSearchParams(location.search).get("grouping") ?? "default";

// `identity` is set once known, so that marks never reach another grouping of the same name.
export const scope = { grouping, identity: "" };

export const address = (route) => `api/${route}${route.includes("?") ? "&" : "?"}${new URLSearchParams(scope)}`;

async function request(route, options) {
  const response = await fetch(address(route), options).catch(() => {
    throw new Error("The server does not answer. Is imgrove still running?");
  });
  const result = await response.json().catch(() => null);
  if (!response.ok) throw new Error(result?.detail ?? `The server failed (${response.status}).`);
  return result;
}

export const get = (route) => request(route);

export const post = (route, body = {}) =>
  request(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const thumbnail = (image, className = "") =>
  element("img", { src: `api/images/${image}/thumbnail`, alt: `Image ${image}`, className, draggable: false });
