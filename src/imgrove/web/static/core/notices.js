// Passing messages, and problems that stay until they are over or dismissed.

import { Unreachable } from "./api.js";
import { button, byId, fill } from "./dom.js";

let fading;

export function tell(text) {
  byId("message").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (byId("message").textContent = ""), 6000);
}

export function complain(error) {
  const place = document.querySelector("dialog[open] .problem") ?? byId("problem");
  place.passing = error instanceof Unreachable;
  if (place.firstChild?.data !== error.message) fill(place, error.message, !place.passing && button("Dismiss", () => fill(place)));
}

export function reconnected() {
  if (byId("problem").passing) fill(byId("problem")).passing = false;
}

// So that no handler needs to catch what the server refuses.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Unreachable || event.reason?.status)) return;
  event.preventDefault();
  complain(event.reason);
});
