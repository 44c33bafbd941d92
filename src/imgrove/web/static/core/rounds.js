// The outbox. Rounds go to the server in order, and wait out a lost connection or a full disk.

import { Unreachable, post } from "./api.js";
import { complain, reconnected } from "./notices.js";
import { announce, kept, setSummary, state } from "./state.js";

const RETRY_MS = 1500;
const KEEP_THEIR_SHAPE = ["correct", "accept", "rename", "parent", "audit"];

let outbox = [];
let sending = Promise.resolve();

export const unsent = () => outbox.map((round) => round.body);
export const allSent = () => sending;

// Resolves to the reply, or to null if the server refused.
export function send(route, body = {}, once = `${Date.now()}-${Math.random()}`) {
  const round = { route, body, once };
  kept.write("outbox", (outbox = [...outbox, round]));
  document.body.ariaBusy = "true";
  return (sending = sending.then(() => deliver(round)));
}

export function resend() {
  for (const { route, body, once } of outbox.length ? [] : kept.read("outbox", [])) send(route, body, once);
}

async function deliver(round) {
  let reply = null;
  while (!reply) {
    try {
      reply = await post(round.route, round.body, { once: round.once });
    } catch (error) {
      complain(error);
      if (!(error instanceof Unreachable || error.status === 507)) break;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  kept.write("outbox", (outbox = outbox.filter((other) => other !== round)));
  document.body.ariaBusy = String(outbox.length > 0);
  if (reply) {
    reconnected();
    state.lastRound = reply;
    setSummary(reply.summary);
  }
  if (!reply || !KEEP_THEIR_SHAPE.includes(round.route)) announce("shape");
  return reply;
}

addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());
