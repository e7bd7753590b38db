// A conversation can lie in several volumes, each of which knows only its own part.
import type { ConversationSummary } from "../../schema/api/conversation.ts";
import { LIMITS } from "../../schema/limits.ts";
import type { TurnOutline } from "../core/loops/find.ts";
import { isoTime } from "../core/text/time.ts";
import { askEach, type Objects } from "./objects.ts";
import {
  type Cursor,
  comparePositions,
  type Position,
  rangeAfter,
  type SeqRange,
  seqIn,
  seqRange,
  type TimeRange,
  timeOf,
} from "./position.ts";
import { mergeVolumes, type Placed } from "./waves.ts";

/** Candidates that one request may look at. Past them, the page ends early. */
const MOST_CANDIDATES = 5000;

export type ConversationFilters = TimeRange & { user?: string | undefined };
export type ConversationsPage = { conversations: ConversationSummary[]; next: Position | null };
export type Outline = Placed<TurnOutline>;

type Whole = { summary: ConversationSummary; position: Position };

/**
 * The latest active first. Each volume offers the conversations whose latest exchange there is in range. One that went on
 * in another volume, beyond that range, is passed over.
 */
export async function listConversations(
  objects: Objects,
  { user, ...times }: ConversationFilters,
  { limit, after }: { limit: number; after?: Cursor | undefined },
): Promise<ConversationsPage> {
  const rangeFrom = (cursor: Cursor | undefined, volume: number): SeqRange =>
    rangeAfter(seqRange(times, 0), cursor, "desc", volume);
  const volumes = await objects.directory.volumes();
  const seen = new Set<string>();
  const listed: Whole[] = [];
  let reached: Position | null = null;
  for (let count = limit + 1; count <= MOST_CANDIDATES && listed.length <= limit; count *= 4) {
    const from: Cursor | undefined = reached ?? after;
    const { items }: { items: Placed<{ id: string }>[] } = await mergeVolumes(
      volumes,
      { order: "desc", limit: count, rangeIn: (volume) => rangeFrom(from, volume) },
      async (volume, { range }) => ({
        items: await objects.volume(volume).listLatestConversations(user, range, count),
        stoppedAt: null,
      }),
    );
    const ids = [...new Set(items.map(({ id }) => id))].filter((id) => !seen.has(id));
    for (const id of ids) seen.add(id);
    const wholes = await readWholes(objects, ids, user);
    listed.push(...wholes.filter(({ position: [seq, volume] }) => seq <= rangeFrom(after, volume).to));
    reached = items[count - 1]?.position ?? null;
    if (!reached) break;
  }
  const page = listed.sort((a, b) => comparePositions(b.position, a.position)).slice(0, limit);
  return {
    conversations: page.map(({ summary }) => summary),
    next: listed.length > limit ? (page.at(-1)?.position ?? null) : reached,
  };
}

async function readWholes(objects: Objects, ids: string[], user: string | undefined): Promise<Whole[]> {
  if (ids.length === 0) return [];
  const volumesOf = await objects.directory.volumesOfConversations(ids);
  const places = ids.flatMap((id, index) => (volumesOf[index] ?? []).map((volume) => ({ id, volume })));
  const allParts = await askEach(
    places,
    ({ volume }) => volume,
    async (volume, own) => {
      const parts = await objects.volume(volume).readConversationParts(
        own.map(({ id }) => id),
        user,
      );
      return parts.map(({ first_seq, title_seq, last_seq, ...part }) => ({
        titled: [title_seq ?? Number.MAX_SAFE_INTEGER, volume] satisfies Position,
        part,
        first: [first_seq, volume] satisfies Position,
        last: [last_seq, volume] satisfies Position,
      }));
    },
  );
  return [...Map.groupBy(allParts, ({ part }) => part.id).values()].map((parts) => {
    const opening = parts.reduce((a, b) => (comparePositions(a.first, b.first) < 0 ? a : b)).part;
    const { title } = parts.reduce((a, b) => (comparePositions(a.titled, b.titled) < 0 ? a : b)).part;
    const position = parts.reduce((a, b) => (comparePositions(a.last, b.last) > 0 ? a : b)).last;
    const sum = (name: "exchanges" | "input_tokens" | "output_tokens"): number =>
      parts.reduce((total, { part }) => total + part[name], 0);
    const sums = {
      exchanges: sum("exchanges"),
      input_tokens: sum("input_tokens"),
      output_tokens: sum("output_tokens"),
    };
    const times = { started_at: isoTime(opening.started_at), last_started_at: isoTime(timeOf(position)) };
    return { position, summary: { ...opening, title, ...sums, ...times } };
  });
}

/** Up to `limit` of a conversation's turns on each side of a cursor, in the order in which they ran. */
export async function readOutlines(
  objects: Objects,
  conversationId: string,
  around: Cursor,
  limit: number,
): Promise<Outline[]> {
  const volumes = await objects.directory.volumes(conversationId);
  const parts = await Promise.all(
    volumes.map(async ({ number }) => ({
      number,
      ...(await objects.volume(number).readOutlines(conversationId, seqIn(number, around), limit)),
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

export async function readEditedFiles(objects: Objects, turns: readonly Outline[]): Promise<Map<string, string[]>> {
  const editing = turns.filter((turn) => turn.files_edited > 0);
  const files = await askEach(
    editing,
    ({ position }) => position[1],
    (volume, own) =>
      objects.volume(volume).readEditedFiles(
        own.map(({ id }) => id),
        (LIMITS.pageBytes * own.length) / editing.length,
      ),
  );
  return new Map(files);
}
