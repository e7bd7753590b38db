import type { Conversation, Note } from "../../schema/api/conversation.ts";
import { LIMITS } from "../../schema/limits.ts";
import { compareText } from "../../schema/measure.ts";
import { Problem } from "../../schema/problem.ts";
import type { Prices } from "../core/costs/prices.ts";
import { describeLoops } from "../core/loops/describe.ts";
import { findCandidates, type TurnOutline } from "../core/loops/find.ts";
import type { LoopNote } from "../core/loops/parts.ts";
import { isInView, type View } from "../core/view.ts";
import { type Found, type Position, positionAt, type Store } from "../store/store.ts";
import { encodeCursor } from "./cursor.ts";

/** Which page: after `cursor`, before `before`, around an exchange's id or the `end`, or else the first. */
export type PageRequest = {
  limit: number;
  cursor?: Position | undefined;
  before?: Position | undefined;
  around?: string | undefined;
};

/** With a view, only the turns that it shows count as part of the conversation. */
type Scope = { conversation_id: string; view: View | undefined };

export async function readConversation(
  store: Store,
  prices: Prices,
  scope: Scope,
  request: PageRequest,
): Promise<Conversation> {
  const { conversation_id: id, view } = scope;
  const [found, summary] = await Promise.all([readExchanges(store, scope, request), store.readSummary(id, view)]);
  const [first, last] = [found[0]?.position, found.at(-1)?.position];
  const [outlines, offset] = await Promise.all([
    store.readOutlines(id, first ?? request.cursor ?? positionAt(0), LIMITS.loopWindowTurns, view),
    first ? store.countBefore(id, view, first) : 0,
  ]);
  const { allNotes, allLoopNotes } = await readNotes(store, scope, outlines);
  if (!summary && allNotes.length === 0) {
    const detail = view
      ? "No conversation that you may read has this id. It may not have been shared with you."
      : "No conversation has this id.";
    throw new Problem("not_found", detail);
  }
  // A note can arrive before its turn, under any user's name. One that is about another user's turn is left out here.
  const users = new Map(outlines.map((turn) => [turn.id, turn.user]));
  const isByTurnsOwner = (note: Note | LoopNote): boolean =>
    note.type === "delegation" || !note.user || (users.get(note.exchange_id) ?? note.user) === note.user;
  const [notes, loopNotes] = [allNotes.filter(isByTurnsOwner), allLoopNotes.filter(isByTurnsOwner)];
  // In a conversation of several people, each one's loops are found from their own turns and notes alone.
  const hasSeveralUsers = new Set([...outlines, ...loopNotes].flatMap(({ user }) => user ?? [])).size > 1;
  const parts = [...Map.groupBy(outlines, ({ user }) => (hasSeveralUsers ? user : null))].map(([user, own]) => ({
    outlines: own,
    notes: loopNotes.filter((note) => !hasSeveralUsers || (note.user ?? user) === user),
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

/**
 * The notes that the view shows. A note names no repository, so a repository's share cannot match it. It is then shown
 * if it belongs to a turn that is shown: by its exchange's id, or a delegation by its time.
 */
async function readNotes(
  store: Store,
  { conversation_id, view }: Scope,
  outlines: readonly TurnOutline[],
): Promise<{ allNotes: Note[]; allLoopNotes: LoopNote[] }> {
  const turnsOf = Map.groupBy(outlines, ({ user }) => user);
  // They are read for each visible user apart, so that hidden notes do not fill the page. Undefined reads those of all.
  const users = view && !turnsOf.has(null) ? new Set([view.reader, ...turnsOf.keys()]) : [undefined];
  const page = { limit: LIMITS.notesPerConversation, maxBytes: LIMITS.pageBytes / 2 };
  const parts = await Promise.all(
    [...users]
      .filter((user) => user !== null)
      .map((user) =>
        Promise.all([
          store.listNotes({ conversation_id, user, except: "iteration" }, page),
          store.readLoopNotes(conversation_id, user),
        ]),
      ),
  );
  const isShown = (note: Note | LoopNote): boolean => {
    if (isInView(view, { user: note.user, conversation_id, repo: null })) return true;
    const at = Date.parse(note.at);
    return (turnsOf.get(note.user) ?? []).some((turn) =>
      note.type === "delegation" ? turn.started_at <= at && at <= turn.ended_at : turn.id === note.exchange_id,
    );
  };
  const shown = <One extends Note | LoopNote>(notes: One[]): One[] =>
    notes.filter(isShown).sort((a, b) => compareText(a.at, b.at));
  return {
    allNotes: shown(parts.flatMap(([{ notes }]) => notes)),
    allLoopNotes: shown(parts.flatMap(([, notes]) => notes)),
  };
}

/** The oldest first. */
async function readExchanges(
  store: Store,
  scope: Scope,
  { limit, cursor, before, around }: PageRequest,
): Promise<Found[]> {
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
  if (!middle)
    throw new Problem("not_found", "This conversation has no exchange that you may read with the id in around.");
  const earlier = await list("desc", Math.floor(limit / 2), middle.position);
  return [...earlier, middle, ...(await list("asc", limit - earlier.length - 1, middle.position))];
}
