// Joins twins across volumes. A history's turn is first written to its home and only then taken from where it was, so a
// failure in between loses nothing, and the next write of either twin finishes the move.
import { historyPartOf } from "../core/merge/reading.ts";
import { idOfTurn, type Turn, userOf } from "../core/merge/turn.ts";
import { exchangeIdOf } from "../core/text/digest.ts";
import { atHome, findHomes, type Home } from "../core/twins/pair.ts";
import { keysOf, pairingOf, type Twin, twinOf } from "../core/twins/sketch.ts";
import { askEach, type Objects } from "./objects.ts";
import type { TurnWrite } from "./volume/put.ts";
import type { Probe } from "./volume/twins.ts";

type StoredTwin = Twin & { volume: number };
type Incoming = { write: TurnWrite; twin: Twin };
type Conversation = { id: string; agent: string; volumes: number[]; incoming: Incoming[]; stored: StoredTwin[] };

/** A reading that is stored under `from`, and that `write` takes to its home. */
export type Move = { from: Turn; volume: number; write: TurnWrite };

/** `writes` are those that were given, in order, each under the id where it belongs. `unknown` are new and have no twin. */
export type TwinPlan = { moves: Move[]; writes: TurnWrite[]; unknown: Set<TurnWrite> };

export async function planTwins(objects: Objects, given: readonly TurnWrite[]): Promise<TwinPlan> {
  const conversations = await readConversations(objects, given);
  const homed = new Map<TurnWrite, TurnWrite>();
  const unknown = new Set<TurnWrite>();
  const misplaced: { id: string; volume: number; home: Home }[] = [];
  for (const { agent, incoming, stored } of conversations) {
    for (const [user, own] of Map.groupBy(incoming, ({ write }) => userOf(write.turn))) {
      const known = stored.filter((twin) => twin.user === user || twin.user === null || user === null);
      const homes = findHomes(
        known,
        own.map(({ twin }) => twin),
      );
      const storedIds = new Set(known.flatMap(({ generationId, historyId }) => [generationId, historyId]));
      for (const { write, twin } of own) {
        const home = homes.get(twin.historyId ?? "");
        if (!home) continue;
        const turn = twin.pairing === "history" ? atHome(write.turn, home) : write.turn;
        const placed = { ...write, turn, evicts: true };
        homed.set(write, placed);
        if (twin.pairing === "history" && !storedIds.has(twin.historyId) && home.generationId === twin.historyId)
          unknown.add(placed);
      }
      for (const { generationId, historyId, volume } of known) {
        const home = homes.get(historyId ?? "");
        if (home && home.generationId !== generationId)
          misplaced.push({ id: exchangeIdOf(agent, generationId), volume, home });
      }
    }
  }
  const moves = await askEach(
    misplaced,
    ({ volume }) => volume,
    async (volume, own): Promise<Move[]> => {
      const homes = new Map(own.map(({ id, home }) => [id, home]));
      return (await objects.volume(volume).readTurns([...homes.keys()])).flatMap(({ id, turn }) => {
        const home = homes.get(id);
        return home ? { from: turn, volume, write: { turn: atHome(historyPartOf(turn), home), evicts: true } } : [];
      });
    },
  );
  return { moves, writes: given.map((write) => homed.get(write) ?? write), unknown };
}

/** For moves whose writes have been made. Links to the exchanges that go then lead to their homes. */
export async function finishMoves(objects: Objects, moves: readonly Move[]): Promise<void> {
  if (moves.length === 0) return;
  await recordAliases(
    objects,
    moves.map(({ write }) => write.turn),
  );
  await askEach(
    moves,
    ({ volume }) => volume,
    async (volume, own) => [await objects.volume(volume).releaseReadings(own.map(({ from }) => from))],
  );
}

export function recordAliases({ directory }: Objects, turns: readonly Turn[]): Promise<void> {
  return directory.recordAliases(
    turns.flatMap((turn) =>
      turn.reading && turn.reading.id !== turn.generation_id
        ? { id: exchangeIdOf(turn.agent, turn.reading.id), target: idOfTurn(turn), at: turn.started_at ?? 0 }
        : [],
    ),
  );
}

/** Each conversation with the stored turns that could concern the incoming: first hooks' turns, then what those could pair with. */
async function readConversations(objects: Objects, writes: readonly TurnWrite[]): Promise<Conversation[]> {
  const groups = Map.groupBy(
    writes.filter(({ turn }) => pairingOf(turn) !== "none"),
    ({ turn }) => JSON.stringify([turn.agent, turn.facts.conversation_id?.value]),
  );
  if (groups.size === 0) return [];
  const names: [agent: string, id: string][] = [...groups.keys()].map((key) => JSON.parse(key));
  const volumes = await objects.directory.volumesOfConversations(names.map(([, id]) => id));
  const conversations = [...groups.values()].map((own, index): Conversation => {
    const [agent = "", id = ""] = names[index] ?? [];
    const incoming = own.map((write) => ({ write, twin: twinOf(write.turn) }));
    return { id, agent, volumes: volumes[index] ?? [], incoming, stored: [] };
  });
  await probe(objects, conversations, ({ agent, incoming }) => ({
    ids: incoming.map(({ twin }) => exchangeIdOf(agent, twin.generationId)),
    historyIds: incoming.map(({ twin }) => twin.historyId ?? twin.generationId),
    side: "hooks",
    keys: incoming.flatMap(({ twin }) => (twin.history ? keysOf(twin.history) : [])),
  }));
  await probe(objects, conversations, ({ incoming, stored }) => {
    const keys = [...stored, ...incoming.map(({ twin }) => twin)].flatMap(({ hooks }) => (hooks ? keysOf(hooks) : []));
    return keys.length > 0 ? { ids: [], historyIds: [], side: "history", keys } : null;
  });
  return conversations;
}

/** Adds to each conversation's `stored`, in one request to each volume. */
async function probe(
  objects: Objects,
  conversations: Conversation[],
  probeOf: (conversation: Conversation) => Omit<Probe, "conversationId" | "agent"> | null,
): Promise<void> {
  const asked = conversations.flatMap((conversation) => {
    const { id: conversationId, agent, volumes } = conversation;
    const wanted = volumes.length > 0 && probeOf(conversation);
    return wanted
      ? volumes.map((volume) => ({ conversation, volume, probe: { ...wanted, conversationId, agent } }))
      : [];
  });
  await askEach(
    asked,
    ({ volume }) => volume,
    async (volume, own) => {
      const found = await objects.volume(volume).findTwins(own.map((one) => one.probe));
      for (const [index, { conversation }] of own.entries()) {
        const known = new Set(conversation.stored.map(({ generationId }) => generationId));
        const news = (found[index] ?? []).filter(({ generationId }) => !known.has(generationId));
        conversation.stored.push(...news.map((twin) => ({ ...twin, volume })));
      }
      return [];
    },
  );
}
