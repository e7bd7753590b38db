// Erasures that race with events, details and back-fills. Each is asked for again until the failing server has done it.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/laptop.ts";

/** Erases each of these turns soon after it has begun, as its `erasedBy` says. */
export async function eraseTurns(server, turns, isFiring) {
  const waiting = new Set(turns);
  while (waiting.size > 0) {
    const begun = [...waiting].filter(({ events }) => events.some(({ fired }) => fired));
    if (begun.length === 0 && !isFiring()) throw new Error("a turn that was to be erased was never fired");
    await Promise.all(
      begun.map((turn) => {
        const { agent, generation_id, conversation_id } = turn.expected;
        const id = hash("sha256", `${agent}\n${generation_id}`).slice(0, 32);
        waiting.delete(turn);
        return erase(server, turn.erasedBy === "id" ? `/${id}` : `?conversation_id=${conversation_id}`);
      }),
    );
    await sleep(200);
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
