// The fast path: click the wrong ones, press Enter, and the next card is there.

import { box, choice, element, fill, form, input, labelled, link, quiet, row } from "../core/dom.js";
import { listen } from "../core/keys.js";
import { tell } from "../core/notices.js";
import { allSent, send } from "../core/rounds.js";
import { adjust, href, numbers } from "../core/routes.js";
import { kept, state } from "../core/state.js";
import { clusterActions } from "../parts/heading.js";
import { rings, rows } from "../parts/layouts.js";
import { targets } from "../parts/targets.js";
import { Card } from "./card.js";
import { dealer } from "./dealer.js";

const AROUND_CARD = 205; // pixels of the window that headings and buttons take
// A card that was held ready is replaced if the round moves this share of it, before anyone can have judged it.
const [OUTDATED, GLANCE_MS] = [1 / 3, 800];

export async function show({ open, style, where, collapse }, signal) {
  const chosen = numbers(open).filter((id) => state.clusters.has(id)).slice(0, 5);
  const [deck, place] = [box(chosen.length > 1 ? "deck several" : "deck"), location.hash];
  const room = () => document.querySelector("main").clientHeight - AROUND_CARD;
  const layout = style === "rings" ? rings(() => Math.max(420, room())) : chosen.length > 1 ? rows(84) : rows(190, room);
  let [cards, active] = [[], null];

  const supply = dealer({ rings: style === "rings", where: where || null, collapse: Boolean(collapse) }, () => cards.flatMap((card) => card.grid.images));
  const save = () => kept.write(`cards ${place}`, cards.map((card) => card.saved()));
  const actions = clusterActions(() => active, sendMoves);
  const side = targets({ current: () => active, move: mark, beforeCreating: sendMoves, signal });

  function mark(images, home) {
    for (const image of images) home === active.cluster ? active.homes.delete(image) : active.homes.set(image, home);
    save();
  }

  // Before a change of shape, after which the cards are dealt anew.
  function sendMoves(except = []) {
    for (const card of cards) {
      for (const image of except) card.homes.delete(image);
      if (card.homes.size) send("correct", card.asRound(false));
    }
    kept.write(`cards ${place}`, null);
  }

  function activate(card) {
    active = card;
    for (const own of cards) own.node.classList.toggle("active", own === card);
    side.refresh();
  }

  function lay(dealt, replaced) {
    if (signal.aborted) return;
    const card = dealt && new Card(dealt, { layout, buttons: actions.buttons(), onchange: (own) => (activate(own), save()), onaccept: accept, ondrop: () => side.moveTo(dealt.cluster) });
    if (card) replaced ? replaced.node.after(card.node) : deck.append(card.node);
    card?.node.addEventListener("focusin", () => active === card || activate(card));
    replaced?.close();
    // No closure here may name `replaced`, or each card would keep all earlier ones in memory.
    cards = cards.toSpliced(replaced ? cards.indexOf(replaced) : cards.length, 1, card).filter(Boolean);
    if (!cards.length) fill(deck, element("p", { className: "empty" }, "Nothing new is left to review. ", link(href("browse"), "Browse a cluster"), " to see what you skipped."));
    if (card && deck.isConnected) card.grid.arrange(), card.grid.node.focus({ preventScroll: true });
    activate(card ?? cards[0]);
    save();
    return card;
  }

  async function accept(card, rest = true) {
    if (!card?.grid.images.length || card.sent) return;
    card.grid.draw();
    if (rest && !card.grid.seen.size) return tell("The images are not on the screen yet.");
    card.sent = true;
    const ready = !chosen.length && supply.take();
    const reply = send("correct", { ...card.asRound(rest), watched: ready?.images });
    if (!ready) card.node.inert = true;
    const [next, laid] = [lay(ready || (await nextCard(card.cluster)), card), performance.now()];
    if (chosen.length) return;
    const refilled = supply.refill();
    if (!(ready && (await reply)?.watched_moved >= OUTDATED * ready.images.length && next?.isUntouched())) return;
    next.node.ariaBusy = "true";
    await refilled.finally(() => (next.node.ariaBusy = "false"));
    if (next.isUntouched() && performance.now() - laid < GLANCE_MS) lay(supply.take() ?? ready, next);
  }

  async function nextCard(cluster) {
    await (chosen.length ? allSent() : supply.refill());
    return chosen.length ? state.clusters.has(cluster) && (await supply.of(cluster)) : supply.take();
  }

  function unsure() {
    const { grid } = active ?? {};
    if (!grid) return;
    const whole = !grid.selected.size;
    mark(whole ? grid.images.filter((image) => !active.homes.has(image)) : grid.chosen(), null);
    grid.select([]);
    if (whole) accept(active, false);
  }

  signal.addEventListener("abort", () => cards.forEach((card) => card.close()));
  listen({ ...actions.keys, Enter: () => accept(active), k: unsure }, signal);
  const marked = kept.read(`cards ${place}`, []).filter(({ cluster, selected, homes }) => state.clusters.has(cluster) && (selected.length || homes.length));
  for (const cluster of chosen) lay(marked.find((card) => card.cluster === cluster) ?? (await nextCard(cluster)));
  if (!chosen.length) lay(marked[0] ?? (await nextCard())), supply.refill();
  if (cards.length) activate(cards[0]);
  return box("working", box("stack", settings({ style, where, collapse }, chosen), deck), side.node);
}

function settings({ style, where, collapse }, chosen) {
  const filter = input("Filter, such as folder == 'May'", { value: where ?? "" });
  const copies = element("input", { type: "checkbox", checked: Boolean(collapse), onchange: () => adjust({ collapse: copies.checked ? 1 : null }) });
  return row(
    choice("Layout", [["", "Grid"], ["rings", "Rings"]], style, ({ target }) => adjust({ style: target.value })),
    form(() => adjust({ where: filter.value }), filter),
    labelled("One of each set of copies", copies),
    chosen.length ? link(href("review", { style, where, collapse }), "Let imgrove choose", "push") : quiet("Cards show the closest calls first."),
  );
}
