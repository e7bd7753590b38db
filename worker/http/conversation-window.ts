import type { Conversation, Note } from "../../schema/api/conversation.ts";
import { LIMITS } from "../../schema/limits.ts";
import { compareText } from "../../schema/measure.ts";
import { Problem } from "../../schema/problem.ts";
import type { Prices } from "../core/costs/prices.ts";
import { describeLoops } from "../core/loops/describe.ts";
import { findCandidates } from "../core/loops/find.ts";
import type { LoopNote } from "../core/loops/parts.ts";
import { type Found, type Position, positionAt, type Store } from "../store/store.ts";
import { encodeCursor } from "./cursor.ts";

/** Which page: after `cursor`, before `before`, around an exchange's id or the `end`, or else the first. */
export type Window = {
  limit: number;
  cursor?: Position | undefined;
  before?: Position | undefined;
  around?: string | undefined;
};

/** With a user, the conversation is that user's part of it. */
type Scope = { conversation_id: string; user: string | undefined };

export async function readConversation(
  store: Store,
  prices: Prices,
  scope: Scope,
  window: Window,
): Promise<Conversation> {
  const { conversation_id: id, user } = scope;
  const [found, { notes: allNotes }, allLoopNotes, summary] = await Promise.all([
    readWindow(store, scope, window),
    store.listNotes(
      { ...scope, except: "iteration" },
      { limit: LIMITS.notesPerConversation, maxBytes: LIMITS.pageBytes / 2 },
    ),
    store.readLoopNotes(id, user),
    store.readSummary(id, user),
  ]);
  if (!summary && allNotes.length === 0) throw new Problem("not_found", "No conversation has this id.");
  const [first, last] = [found[0]?.position, found.at(-1)?.position];
  const [allOutlines, offset] = await Promise.all([
    store.readOutlines(id, first ?? window.cursor ?? positionAt(0), LIMITS.loopWindowTurns),
    first ? store.countBefore(id, user, first) : 0,
  ]);
  const outlines = allOutlines.filter((turn) => user === undefined || turn.user === user);
  // Nothing checks a note's user against its turn's owner as it arrives, so one about another's turn is left out here.
  const users = new Map(outlines.map((turn) => [turn.id, turn.user]));
  const isOwners = (note: Note | LoopNote): boolean =>
    note.type === "delegation" || !note.user || (users.get(note.exchange_id) ?? note.user) === note.user;
  const [notes, loopNotes] = [allNotes.filter(isOwners), allLoopNotes.filter(isOwners)];
  // One person's turns and delegations neither interrupt another's loop nor count in it.
  const isShared = new Set([...outlines, ...loopNotes].flatMap(({ user }) => user ?? [])).size > 1;
  const parts = [...Map.groupBy(outlines, ({ user }) => (isShared ? user : null))].map(([user, own]) => ({
    outlines: own,
    notes: loopNotes.filter((note) => !isShared || (note.user ?? user) === user),
  }));
  const turns = await store.readLoopTurns(parts.flatMap((part) => findCandidates(part.outlines, part.notes)));
  const isCut = {
    atStart: offset >= LIMITS.loopWindowTurns,
    atEnd: (summary?.exchanges ?? 0) - offset - 1 > LIMITS.loopWindowTurns,
  };
  return {
    id,
    exchanges: found.map(({ turn }) => prices.exchangeOf(turn)),
    next_cursor: encodeCursor(last && offset + found.length < (summary?.exchanges ?? 0) ? last : null),
    previous_cursor: encodeCursor(first && offset > 0 ? first : null),
    offset,
    summary,
    delegations: notes.filter((note) => note.type === "delegation"),
    decisions: notes.filter((note) => note.type === "decision"),
    loops: parts
      .flatMap((part) => describeLoops({ ...part, turns, isCut }))
      .sort((a, b) => compareText(a.started_at, b.started_at)),
  };
}

/** The oldest first. */
async function readWindow(store: Store, scope: Scope, { limit, cursor, before, around }: Window): Promise<Found[]> {
  if ([cursor, before, around].filter((given) => given !== undefined).length > 1) {
    throw new Problem("invalid_parameter", "Give only one of cursor, before and around.");
  }
  const list = async (order: "asc" | "desc", count: number, after?: Position): Promise<Found[]> => {
    const { found } = await store.listExchanges(scope, { order, limit: count, after });
    return order === "asc" ? found : found.reverse();
  };
  if (before !== undefined || around === "end") return list("desc", limit, before);
  if (around === undefined) return list("asc", limit, cursor);

  const stored = await store.readTurn(around);
  const ids = stored && { agent: stored.agent, generation_id: stored.generation_id };
  const [middle] = ids ? (await store.listExchanges({ ...scope, ...ids }, { order: "asc", limit: 1 })).found : [];
  if (!middle) throw new Problem("not_found", "This conversation has no exchange with the id in around.");
  const earlier = await list("desc", Math.floor(limit / 2), middle.position);
  return [...earlier, middle, ...(await list("asc", limit - earlier.length - 1, middle.position))];
}
