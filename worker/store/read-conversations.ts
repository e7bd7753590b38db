// A conversation can lie in several volumes, each of which knows only its own part.
import type { ConversationSummary } from "../../schema/api/conversation.ts";
import { compareText } from "../../schema/measure.ts";
import { addSums } from "../../schema/sums.ts";
import { isoTime } from "../../schema/time.ts";
import type { TurnOutline } from "../core/loops/find.ts";
import type { LoopNote, LoopTurn } from "../core/loops/parts.ts";
import type { View } from "../core/view.ts";
import { mergeVolumes, type Positioned } from "./merge-volumes.ts";
import { askEach, type Objects } from "./objects.ts";
import { comparePositions, type Position, rangeAfter, seqIn, seqRange, type TimeRange, timeOf } from "./position.ts";
import type { ConversationPart } from "./volume/conversations.ts";
import type { Wanted } from "./volume/list-conversations.ts";

/** Candidates that one request may look at. Past them, the page ends early. */
const MOST_CANDIDATES = 5000;

/** `since` and `until` concern the start of a conversation's latest exchange. */
export type ConversationFilters = TimeRange & Wanted;
export type ConversationsPage = { conversations: ConversationSummary[]; next: Position | null };
export type Outline = Positioned<TurnOutline>;

/** `position` is that of its latest wanted exchange. */
type PositionedSummary = { summary: ConversationSummary; position: Position };

/**
 * The latest active first. Each volume offers the conversations whose latest wanted exchange there is in range. One that
 * went on in another volume, beyond that range, is passed over.
 */
export async function listConversations(
  objects: Objects,
  { since, until, ...wanted }: ConversationFilters,
  { limit, after }: { limit: number; after?: Position | undefined },
): Promise<ConversationsPage> {
  const [latest, active] = [seqRange({ since, until }, 0), seqRange(wanted.active ?? {}, 0)];
  const range = { from: wanted.active ? active.from : latest.from, to: Math.min(latest.to, active.to) };
  const isListed = ({ summary, position: [seq, volume] }: PositionedSummary): boolean => {
    const lastAt = Date.parse(summary.last_started_at);
    return lastAt >= (since ?? 0) && lastAt <= (until ?? lastAt) && seq <= rangeAfter(range, after, "desc", volume).to;
  };
  const volumes = await objects.directory.volumes();
  const seen = new Set<string>();
  const listed: PositionedSummary[] = [];
  let reached: Position | null = null;
  // Each round asks for a growing multiple of what the page still lacks.
  for (let budget = MOST_CANDIDATES, multiple = 1; budget > 0 && listed.length <= limit; multiple *= 4) {
    const count = Math.min(budget, multiple * (limit + 1 - listed.length));
    budget -= count;
    const from: Position | undefined = reached ?? after;
    const { items }: { items: Positioned<{ id: string }>[] } = await mergeVolumes(
      volumes,
      { order: "desc", limit: count, rangeIn: (volume) => rangeAfter(range, from, "desc", volume) },
      async (volume, walk) => ({
        items: await objects.volume(volume).listLatestConversations(wanted, walk.range, count),
        stoppedAt: null,
      }),
    );
    const ids = [...new Set(items.map(({ id }) => id))].filter((id) => !seen.has(id));
    for (const id of ids) seen.add(id);
    listed.push(...(await readSummaries(objects, ids, wanted)).filter(isListed));
    reached = items[count - 1]?.position ?? null;
    if (!reached) break;
  }
  const page = listed.sort((a, b) => comparePositions(b.position, a.position)).slice(0, limit);
  return {
    conversations: page.map(({ summary }) => summary),
    next: listed.length > limit ? (page.at(-1)?.position ?? null) : reached,
  };
}

export async function readSummaries(objects: Objects, ids: string[], wanted: Wanted): Promise<PositionedSummary[]> {
  if (ids.length === 0) return [];
  const volumesOf = await objects.directory.volumesOfConversations(ids);
  const places = ids.flatMap((id, index) => (volumesOf[index] ?? []).map((volume) => ({ id, volume })));
  const parts = await askEach(
    places,
    ({ volume }) => volume,
    async (volume, own) => {
      const found = await objects.volume(volume).readConversationParts(
        own.map(({ id }) => id),
        wanted,
      );
      return found.map((part) => ({ ...part, volume }));
    },
  );
  return [...Map.groupBy(parts, ({ id }) => id).values()].flatMap(joinParts);
}

function joinParts(parts: (ConversationPart & { volume: number })[]): PositionedSummary[] {
  const inOrderOf = (name: "first_seq" | "last_seq" | "title_seq" | "wanted_seq"): Positioned<ConversationPart>[] =>
    parts
      .flatMap((part) =>
        part[name] === null ? [] : { ...part, position: [part[name], part.volume] satisfies Position },
      )
      .sort((a, b) => comparePositions(a.position, b.position));
  const oldestFirst = inOrderOf("first_seq");
  const [first, last, wanted] = [oldestFirst[0], inOrderOf("last_seq").at(-1), inOrderOf("wanted_seq").at(-1)];
  if (!first || !last || !wanted) return [];
  const { user, joined_at } = oldestFirst.reduce((a, b) => (b.joined_at < a.joined_at ? b : a));
  const isFirstUsers = (part: ConversationPart): boolean => part.user === user || part.joined_at === joined_at;
  const opening = oldestFirst.find(isFirstUsers) ?? first;
  const { id, agent, project } = opening;
  const summary = {
    ...{ id, title: (inOrderOf("title_seq").find(isFirstUsers) ?? opening).title, user, agent, project },
    repo: oldestFirst.filter(isFirstUsers).find(({ repo }) => repo !== null)?.repo ?? null,
    started_at: isoTime(first.started_at),
    last_started_at: isoTime(timeOf(last.position)),
    ...addSums(parts.map(({ sums }) => sums)),
  };
  return [{ summary, position: wanted.position }];
}

export async function countBefore(
  objects: Objects,
  conversationId: string,
  view: View | undefined,
  position: Position,
): Promise<number> {
  const volumes = await objects.directory.volumes(conversationId);
  const counts = await Promise.all(
    volumes.map(({ number }) => objects.volume(number).countBefore(conversationId, view, seqIn(number, position))),
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Up to `limit` of a conversation's turns on each side of a cursor, in the order in which they ran. */
export async function readOutlines(
  objects: Objects,
  conversationId: string,
  around: Position,
  limit: number,
  view?: View,
): Promise<Outline[]> {
  const volumes = await objects.directory.volumes(conversationId);
  const parts = await Promise.all(
    volumes.map(async ({ number }) => ({
      number,
      ...(await objects.volume(number).readOutlines(conversationId, seqIn(number, around), limit, view)),
    })),
  );
  const side = (name: "before" | "after"): Outline[] =>
    parts
      .flatMap((part) => part[name].map(({ seq, ...turn }): Outline => ({ ...turn, position: [seq, part.number] })))
      .sort((a, b) => comparePositions(a.position, b.position));
  return [...side("before").slice(-limit), ...side("after").slice(0, limit)].sort(
    (a, b) => a.started_at - b.started_at || (a.loop_count ?? -1) - (b.loop_count ?? -1),
  );
}

/** `turns` are in the order in which they ran. */
export async function readLoopTurns(objects: Objects, turns: readonly Outline[]): Promise<Map<string, LoopTurn>> {
  const found = await askEach(
    turns,
    ({ position }) => position[1],
    (volume, own) =>
      objects.volume(volume).readLoopTurns(
        own.map(({ id }) => id),
        own.length / turns.length,
      ),
  );
  return new Map(found.map((turn) => [turn.id, turn]));
}

/** The oldest first. */
export async function readLoopNotes(
  objects: Objects,
  conversationId: string,
  user: string | undefined,
): Promise<LoopNote[]> {
  const volumes = await objects.directory.volumes(conversationId);
  const notes = await askEach(
    volumes,
    ({ number }) => number,
    (volume) => objects.volume(volume).readLoopNotes(conversationId, user, 1 / volumes.length),
  );
  return notes.sort((a, b) => compareText(a.at, b.at));
}
