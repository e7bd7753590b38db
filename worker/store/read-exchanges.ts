// Lists are read in two steps, the keys from every volume that matters and then the page's own rows, so that a request
// never holds more than one page of text.
import type { Note } from "../../schema/api/conversation.ts";
import type { ShareChoices } from "../../schema/api/share.ts";
import { LIMITS } from "../../schema/limits.ts";
import { compareText, headItems, headItemsOrOne } from "../../schema/measure.ts";
import type { Turn } from "../core/merge/turn.ts";
import { isInView, type View, viewedOf } from "../core/view.ts";
import { mergeVolumes, type Positioned } from "./merge-volumes.ts";
import { askEach, type Objects } from "./objects.ts";
import { type Order, type Position, rangeAfter, seqRange, volumesWithin } from "./position.ts";
import type { ExchangeFilters, Key } from "./volume/find.ts";
import type { NoteFilters, NotePosition } from "./volume/notes.ts";

export type PageRequest = { order: Order; limit: number; after?: Position | undefined };
export type Found = { position: Position; bytes: number; turn: Turn; snippet: string | undefined };
/** `isCutShort` says that the page ended at `next` for its budget of work. */
export type ExchangesPage = { found: Found[]; next: Position | null; isCutShort: boolean };

export type NotesRequest = { after?: NotePosition | undefined; limit: number; maxBytes: number };
export type NotesPage = { notes: Note[]; next: NotePosition | null };

export async function listExchanges(
  objects: Objects,
  filters: ExchangeFilters,
  page: PageRequest,
): Promise<ExchangesPage> {
  const { order, limit, after } = page;
  if (filters.clauses?.length === 0) return { found: [], next: null, isCutShort: false };
  const { items, stoppedAt } = await mergeVolumes(
    await objects.directory.volumes(filters.conversation_id ?? undefined),
    { order, limit: limit + 1, rangeIn: (volume) => rangeAfter(seqRange(filters), after, order, volume) },
    (volume, walk) => objects.volume(volume).findKeys(filters, walk),
  );
  const keys = headItemsOrOne(items.slice(0, limit), LIMITS.pageBytes, ({ bytes }) => bytes);
  const isFull = keys.length < items.length;
  return {
    found: await readFound(objects, keys, filters),
    next: isFull ? (keys.at(-1)?.position ?? null) : stoppedAt,
    isCutShort: !isFull && stoppedAt !== null,
  };
}

export async function readFound(
  objects: Objects,
  keys: Positioned<Key>[],
  { clauses, view }: ExchangeFilters,
): Promise<Found[]> {
  const rows = await askEach(
    keys,
    ({ position }) => position[1],
    (volume, own) => objects.volume(volume).readTurns(idsOf(own), clauses),
  );
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  return keys.flatMap(({ id, position, bytes }) => {
    const row = rowsById.get(id);
    // The view is checked again because access rests on it, and a row may have changed since its key was read.
    return row && isInView(view, viewedOf(row.turn)) ? { position, bytes, turn: row.turn, snippet: row.snippet } : [];
  });
}

export async function listNotes(objects: Objects, filters: NoteFilters, page: NotesRequest): Promise<NotesPage> {
  const { after = { at: -1, id: "" }, limit, maxBytes } = page;
  const volumes = await objects.directory.volumes(filters.conversation_id);
  const overlapping = volumesWithin(volumes, { since: Math.max(filters.since ?? 0, after.at), until: filters.until });
  const found = await askEach(
    overlapping,
    ({ number }) => number,
    async (volume) =>
      (await objects.volume(volume).findNoteKeys(filters, after, limit + 1)).map((key) => ({ ...key, volume })),
  );
  found.sort((a, b) => a.at - b.at || compareText(a.id, b.id));
  const keys = headItems(found.slice(0, limit), maxBytes, ({ bytes }) => bytes);
  const notes = await askEach(
    keys,
    ({ volume }) => volume,
    (volume, own) => objects.volume(volume).readNotes(idsOf(own)),
  );
  const notesById = new Map(notes.map((note) => [note.id, note]));
  const { at, id } = keys.at(-1) ?? after;
  return {
    notes: keys.flatMap((key) => notesById.get(key.id) ?? []),
    next: keys.length < found.length ? { at, id } : null,
  };
}

export async function readChoices(objects: Objects, view: View): Promise<ShareChoices> {
  const isEmpty = !view.hasOwn && view.conversations.size + view.repos.size === 0;
  const volumes = isEmpty ? [] : await objects.directory.volumes();
  const rows = (await Promise.all(volumes.map(({ number }) => objects.volume(number).readChoices(view)))).flat();
  const of = (name: keyof ShareChoices): string[] => [...new Set(rows.flatMap((row) => row[name] ?? []))].sort();
  return { user: of("user"), project: of("project"), repo: of("repo"), model: of("model"), agent: of("agent") };
}

function idsOf(keys: readonly { id: string }[]): string[] {
  return keys.map(({ id }) => id);
}
