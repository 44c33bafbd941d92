// The server. Addresses are relative, so the page works under any prefix.

import { element } from "./dom.js";

export const grouping = new URLSearchParams(location.search).get("grouping") ?? "default";

// `identity` is set once known, so that marks never reach another grouping of the same name.
export const scope = { grouping, identity: "" };

export class Unreachable extends Error {
  message = "The server does not answer. Is imgrove still running? Your marks are kept, and are sent when it is back.";
}

export const address = (route, query = {}) => `api/${route}?${new URLSearchParams({ ...scope, ...query })}`;

async function request(route, query, options) {
  const response = await fetch(address(route, query), options).catch(() => null);
  const result = await response?.json().catch(() => undefined);
  if (!response || [404, 502, 503, 504].includes(response.status) || (response.ok && result === undefined)) throw new Unreachable();
  if (!response.ok) throw Object.assign(new Error(result?.detail ?? `The server failed (${response.status}).`), { status: response.status });
  return result;
}

export const get = (route, query) => request(route, query);

export const post = (route, body = {}, query = {}) =>
  request(route, query, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const thumbnailAddress = (image) => `api/images/${image}/thumbnail`;

export const thumbnail = (image, className = "") => element("img", { src: thumbnailAddress(image), alt: "", className, draggable: false });
