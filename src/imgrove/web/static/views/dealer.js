// Keeps cards ready, with their thumbnails loaded, so that the next one is there at once.

import { post, thumbnail } from "../core/api.js";
import { allSent, unsent } from "../core/rounds.js";

const READY = 2;

// `inUse()` gives the images on the screen.
export function dealer(options, inUse) {
  const ready = [];
  let dealing = Promise.resolve();

  const judgedIn = (round) => [round.belongs, round.excluded, round.skipped].flatMap((part) => Object.values(part ?? {}).flat());
  const deal = (wanted) => post("cards", { ...options, ...wanted, besides: [...inUse(), ...ready.flatMap(({ card }) => card.images), ...unsent().flatMap(judgedIn)] });

  async function topUp() {
    for (const card of ready.length < READY ? await deal({ count: READY - ready.length }) : []) {
      ready.push({ card, pictures: [...card.images, ...card.examples].map((image) => thumbnail(image)) });
    }
  }
  // After the rounds under way, so that the cards follow what those have taught.
  const refill = () => (dealing = dealing.catch(() => {}).then(allSent).then(topUp));

  return {
    refill,
    take: () => ready.shift()?.card,
    of: async (cluster) => (await deal({ cluster }))[0],
  };
}
