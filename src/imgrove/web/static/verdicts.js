// The ✓ and ✗ under an image.

import { button, element } from "./dom.js";

export function verdictButtons(choose) {
  const choice = (sign, value) => button(sign, () => choose(value), { value, ariaLabel: value });
  return element("div", { className: "verdicts" }, choice("✓", "right"), choice("✗", "wrong"));
}

export function showVerdict(tile, verdict) {
  if (verdict) tile.dataset.verdict = verdict;
  else delete tile.dataset.verdict;
  for (const choice of tile.querySelectorAll(".verdicts button")) choice.ariaPressed = String(choice.value === verdict);
}
