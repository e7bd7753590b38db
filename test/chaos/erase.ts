// Erasures that race with events, details and back-fills. Each is asked for again until the failing server has done it.
import assert from "node:assert";
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/laptop.ts";

/** Erases each of these turns soon after it has begun, as its `erasedBy` says. `browserOf` signs a member in. */
export async function eraseTurns(server, turns, { isFiring, browserOf, isCaptured, upgraded }) {
  const waiting = new Set(turns);
  const erasing = [];
  while (waiting.size > 0) {
    const begun = [...waiting].filter(({ events }) => events.some(({ half, fired }) => half && fired));
    if (begun.length === 0 && !isFiring()) throw new Error("a turn that was to be erased was never fired");
    for (const turn of begun) {
      waiting.delete(turn);
      erasing.push(eraseTurn(turn));
      erasing.at(-1).catch(() => {});
    }
    await sleep(200);
  }
  await Promise.all(erasing);

  async function eraseTurn(turn) {
    const { agent, generation_id, conversation_id } = turn.expected;
    const id = hash("sha256", `${agent}\n${generation_id}`).slice(0, 32);
    // The last release kept too little of an erased Gemini turn to know it again in a transcript.
    if (agent === "gemini" && turn.erasedBy === "id") await upgraded();
    const client = turn.erasedBy.startsWith("own") ? await browserOf(turn.user) : server;
    if (turn.erasedBy !== "own id")
      return erase(client, turn.erasedBy === "id" ? `/${id}` : `?conversation_id=${conversation_id}`);
    await eventually(() => assert(isCaptured(turn)) ?? client.get(`/v1/exchanges/${id}`), 600);
    // A member whose first answer was lost is told that they have no such exchange.
    await eventually(
      async () => assert([200, 404].includes((await client.call("DELETE", `/v1/exchanges/${id}`)).status)),
      600,
    );
  }
}

/** A teammate back-fills the transcripts that were copied to their laptop, and erases some of them, until the last is there. */
export async function backfillCopies(laptop, browser, turns, isFiring) {
  const waiting = new Set(turns.filter(({ copy }) => copy === "erased"));
  for (let isLast = false; !isLast; await sleep(2000)) {
    isLast = !isFiring();
    const begun = [...waiting].filter(({ begunAt }) => begunAt);
    // It fails when the server does, and when the authors were first.
    await laptop.turnlog("backfill", "--since", "2m");
    for (const turn of begun) {
      waiting.delete(turn);
      await erase(browser, `?conversation_id=${turn.expected.conversation_id}`);
    }
  }
}

/** Gives the times between which the erasure took effect. */
export async function eraseUser(server, user) {
  return { user, ...(await erase(server, `?user=${user}`)) };
}

function erase(server, target) {
  return eventually(async () => {
    const from = Date.now();
    const { done } = await server.must("DELETE", `/v1/exchanges${target}`);
    if (!done) throw new Error("the erasure is not done");
    return { from, to: Date.now() };
  }, 600);
}
