// Joins twins across volumes. A history's turn is first written to its home and only then taken from where it was, so a
// failure in between loses nothing, and the next write of either twin finishes the move.
import { isErased } from "../core/erasures.ts";
import { historyPartOf } from "../core/merge/reading.ts";
import { idOfTurn, type Turn } from "../core/merge/turn.ts";
import { isSamePerson } from "../core/owners.ts";
import { exchangeIdOf } from "../core/text/digest.ts";
import { earlierErasureOf, erasedSketchPrefix, findErasedTwins } from "../core/twins/erased.ts";
import { withIds } from "../core/twins/hidden-id.ts";
import { atHome, findCopies, findHomes, findOtherSpellings, type Home } from "../core/twins/pair.ts";
import { keysOf, pairingOf, type Twin, twinOf } from "../core/twins/sketch.ts";
import { askEach, type Objects } from "./objects.ts";
import type { TurnWrite } from "./volume/put.ts";
import type { Probe } from "./volume/twins.ts";

type StoredTwin = Twin & { volume: number };
/** `index` is its place among the writes. */
type Incoming = Twin & { write: TurnWrite; index: number };
type Conversation = { id: string; agent: string; volumes: number[]; incoming: Incoming[]; stored: StoredTwin[] };

/** A stored turn that is to lose its reading. */
type Leaving = { from: Turn; volume: number };
/** `write` takes the reading to its home. */
export type Move = Leaving & { write: TurnWrite };
/** Somebody else's copy of the turn that is written at `index`. */
export type Copy = Leaving & { index: number };

/** `writes` are those that were given, in order, each under the id where it belongs. */
export type TwinPlan = { moves: Move[]; copies: Copy[]; writes: TurnWrite[] };

type PartPlan = {
  misplaced: { twin: StoredTwin; home: Home }[];
  copied: { twin: StoredTwin; index: number }[];
  /** New, and without a stored twin. */
  fresh: Incoming[];
};

export async function planTwins(objects: Objects, given: readonly TurnWrite[]): Promise<TwinPlan> {
  const writes = [...given];
  const parts = (await readConversations(objects, given)).flatMap(({ id, agent, incoming, stored }) =>
    [...Map.groupBy(incoming, ({ claim }) => JSON.stringify(claim)).values()].map((own) => ({
      id,
      agent,
      ...planPart(stored, own, writes),
    })),
  );
  // Read after the twins, since an erasure is on record before its rows go.
  await markErased(
    objects,
    parts.filter(({ fresh }) => fresh.length > 0),
    writes,
  );
  const read = <Item extends { twin: StoredTwin }>(itemsOf: (part: PartPlan) => Item[]): Promise<(Item & Leaving)[]> =>
    askEach(
      parts.flatMap((part) =>
        itemsOf(part).map((item) => ({ item, id: exchangeIdOf(part.agent, item.twin.generationId) })),
      ),
      ({ item }) => item.twin.volume,
      async (volume, own) => {
        const rows = new Map(
          (await objects.volume(volume).readTurns(own.map(({ id }) => id))).map(({ id, turn }) => [id, turn]),
        );
        return own.flatMap(({ item, id }) => {
          const from = rows.get(id);
          return from && from.owner === item.twin.claim.owner ? { ...item, from, volume } : [];
        });
      },
    );
  const moves = (await read(({ misplaced }) => misplaced)).map(
    ({ from, volume, home }): Move => ({
      from,
      volume,
      write: { turn: atHome(historyPartOf(from), home), source: "import", replacesReading: true },
    }),
  );
  return { moves, copies: await read(({ copied }) => copied), writes };
}

/** For one person's turns in one conversation. It changes their entries in `writes`. */
function planPart(stored: StoredTwin[], given: Incoming[], writes: TurnWrite[]): PartPlan {
  const { claim, write } = given[0] as Incoming;
  // A stored turn that names nobody counts as this person's if they send the same prompt.
  const isTheirs = (twin: Twin): boolean =>
    twin.claim.user === null && claim.user !== null
      ? given.some(({ prompt }) => prompt !== null && prompt === twin.prompt)
      : isSamePerson(twin.claim, claim, write.source);
  const [theirs, others] = [stored.filter(isTheirs), stored.filter((twin) => !isTheirs(twin))];
  const spellings = findOtherSpellings(theirs, given);
  const incoming = given.map((one) => {
    if (!spellings.has(one.historyId ?? "")) return one;
    const turn = withIds(one.write.turn, (id) => spellings.get(id) ?? id);
    return { ...one, ...twinOf(turn), write: { ...one.write, turn } };
  });
  const homes = findHomes(theirs, incoming);
  const knownIds = new Set(theirs.flatMap(({ generationId, historyId }) => [generationId, historyId]));
  const homeIds = new Set([...homes.values()].map(({ generationId }) => generationId));
  const fresh = incoming.filter(({ generationId, historyId, pairing }) => {
    const isAlone =
      pairing === "history"
        ? homes.get(generationId)?.generationId === generationId
        : pairing === "hooks" && !homeIds.has(generationId);
    return isAlone && !knownIds.has(historyId ?? generationId);
  });
  const copies = findCopies(fresh, others);
  for (const one of incoming) {
    const home = homes.get(one.historyId ?? "");
    const turn = home && one.pairing === "history" ? atHome(one.write.turn, home) : one.write.turn;
    writes[one.index] = { ...one.write, turn, replacesReading: true, isCopy: copies.has(one) };
  }
  return {
    misplaced: theirs.flatMap((twin) => {
      const home = homes.get(twin.historyId ?? "");
      return home && home.generationId !== twin.generationId ? { twin, home } : [];
    }),
    copied: [...findCopies(others, incoming)].map(([twin, { index }]) => ({ twin, index })),
    fresh,
  };
}

async function markErased(
  objects: Objects,
  parts: { id: string; fresh: Incoming[] }[],
  writes: TurnWrite[],
): Promise<void> {
  if (parts.length === 0) return;
  const isBackfilled = ({ write }: Incoming): boolean => write.source === "backfill";
  const { sketches, erasures } = await objects.directory.readErasedSketches(
    parts.map(({ id }) => erasedSketchPrefix(id)),
    parts.flatMap(({ id, fresh }) => fresh.filter(isBackfilled).map((one) => earlierErasureOf(one, id).subject)),
  );
  for (const [place, { id, fresh }] of parts.entries()) {
    const erased = findErasedTwins(fresh, sketches[place] ?? {}, fresh[0]?.write.source === "live");
    for (const one of fresh) {
      const { subject, startedAt } = earlierErasureOf(one, id);
      const write = writes[one.index];
      if (write && (erased.has(one) || (isBackfilled(one) && isErased(erasures, [subject], startedAt))))
        writes[one.index] = { ...write, isErased: true };
    }
  }
}

/** After the writes: records aliases, so that links to the moved exchanges still work, and takes them from where they were. */
export async function finishMoves(objects: Objects, moves: readonly Move[], copies: readonly Copy[]): Promise<void> {
  if (moves.length > 0)
    await recordAliases(
      objects,
      moves.map(({ write }) => write.turn),
    );
  await askEach(
    [...moves, ...copies],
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

/**
 * Groups the writes by conversation, each with the stored turns that they might pair with. That takes two rounds: the hooks'
 * turns that are like the incoming ones, and then the transcript turns that are like any of those.
 */
async function readConversations(objects: Objects, writes: readonly TurnWrite[]): Promise<Conversation[]> {
  const groups = Map.groupBy(
    writes.flatMap((write, index): Incoming[] =>
      pairingOf(write.turn) === "none" ? [] : [{ ...twinOf(write.turn), write, index }],
    ),
    ({ write: { turn } }) => JSON.stringify([turn.agent, turn.facts.conversation_id?.value]),
  );
  if (groups.size === 0) return [];
  const names: [agent: string, id: string][] = [...groups.keys()].map((key) => JSON.parse(key));
  const volumes = await objects.directory.volumesOfConversations(names.map(([, id]) => id));
  const conversations = [...groups.values()].map((incoming, index): Conversation => {
    const [agent = "", id = ""] = names[index] ?? [];
    return { id, agent, volumes: volumes[index] ?? [], incoming, stored: [] };
  });
  await probe(objects, conversations, ({ agent, incoming }) => ({
    ids: incoming.map((twin) => exchangeIdOf(agent, twin.generationId)),
    historyIds: incoming.map((twin) => twin.historyId ?? twin.generationId),
    side: "hooks",
    keys: incoming.flatMap((twin) => (twin.history ? keysOf(twin.history) : [])),
  }));
  await probe(objects, conversations, ({ incoming, stored }) => {
    const keys = [...stored, ...incoming].flatMap(({ hooks }) => (hooks ? keysOf(hooks) : []));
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
