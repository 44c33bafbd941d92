// Keeps cards ready, with their thumbnails loaded, so that the next one is there at once.

import { post, thumbnail } from "../core/api.js";
import { allSent, unsent } from "../core/rounds.js";

const READY = 2;

// `inUse()` gives the images on the screen.
export function dealer(options, inUse) {
  let [ready, taken] = [[], new Set()];
  let dealing = Promise.resolve();

  const judgedIn = (round) => [round.belongs, round.excluded, round.skipped].flatMap((part) => Object.values(part ?? {}).flat());
  const deal = (wanted) => post("cards", { ...options, ...wanted, besides: [...inUse(), ...unsent().flatMap(judgedIn)] });

  // Those that were ready may still be taken while the new ones are on their way.
  async function renew() {
    taken = new Set();
    const fresh = (await deal({ count: READY })).filter((card) => !card.images.some((image) => taken.has(image)));
    ready = fresh.map((card) => ({ card, pictures: [...card.images, ...card.examples].map((image) => thumbnail(image)) }));
  }

  function take() {
    const card = ready.shift()?.card;
    for (const image of card?.images ?? []) taken.add(image);
    return card;
  }

  // After the rounds under way, so that the cards follow what those have taught.
  const refill = () => (dealing = dealing.catch(() => {}).then(allSent).then(renew));

  return {
    refill,
    take,
    of: async (cluster) => (await deal({ cluster }))[0],
  };
}
