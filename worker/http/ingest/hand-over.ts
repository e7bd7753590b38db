import type { Env } from "../../bindings.ts";
import type { TurnOutcome } from "../../core/life/phases.ts";
import { idOfTurn, type Turn } from "../../core/merge/turn.ts";
import { callObject } from "../../timing.ts";

/** More would only queue at the store, and use up the time that each object waits for it. */
const CALLS_AT_ONCE = 16;

/** Gives an event to its turn's object, and resolves once it is durable. */
export type HandOver = (event: Turn) => Promise<TurnOutcome>;

type Call = { events: string[]; outcomes: Promise<TurnOutcome[]> };

/**
 * Make one for each request. Events of one turn that are given in the same tick go to its object in one call, and at
 * most `CALLS_AT_ONCE` calls run at a time.
 */
export function startHandOver({ TURNS }: Env): HandOver {
  const gathering = new Map<string, Call>();
  const calls: Promise<unknown>[] = [];

  async function send(id: string, events: string[]): Promise<TurnOutcome[]> {
    await Promise.allSettled([calls.at(-CALLS_AT_ONCE)]);
    gathering.delete(id);
    // For some minutes after an upgrade, an object may still run 0.2.0, which lacks `receiveAll`. A batch is sent again
    // then, but a plain curl hook would lose its event.
    const [only] = events.length === 1 ? events : [];
    return callObject(async () =>
      only ? [await TURNS.getByName(id).receive(only)] : await TURNS.getByName(id).receiveAll(events),
    );
  }

  return async (event) => {
    const id = idOfTurn(event);
    let call = gathering.get(id);
    if (!call) {
      const events: string[] = [];
      call = { events, outcomes: send(id, events) };
      gathering.set(id, call);
      calls.push(call.outcomes);
    }
    const place = call.events.push(JSON.stringify(event)) - 1;
    return (await call.outcomes)[place] as TurnOutcome;
  };
}
