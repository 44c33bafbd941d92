// The view and its settings live in the address's fragment, so that reload and Back keep them.

export function route() {
  const [view, query] = location.hash.slice(2).split("?");
  return { view: view || "overview", settings: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(view, settings = {}) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value || value === 0)));
  return `#/${view}${query && "?"}${query}`;
}

export const go = (view, settings) => location.assign(href(view, settings));
export const adjust = (changes) => go(route().view, { ...route().settings, ...changes });
export const numbers = (text = "") => text.split(",").filter((part) => /^\d+$/.test(part)).map(Number);
