// Erasing single turns, with all that quotes them, and one user's part of a conversation.
import type { ErasureResult } from "../../schema/api/outcomes.ts";
import { LIMITS } from "../../schema/limits.ts";
import {
  type Erasures,
  erasedForever,
  isErased,
  ownSubject,
  partSubject,
  stretchSubject,
  turnSubjects,
} from "../core/erasures.ts";
import { originOf } from "../core/merge/exchange.ts";
import { runningTime } from "../core/merge/span.ts";
import { hasText, idOfTurn, type Turn, userOf } from "../core/merge/turn.ts";
import { type Reach, reachOf, tombstonesOf } from "../core/tombstones.ts";
import { eraseAll, recordEverywhere } from "./erase.ts";
import type { Objects } from "./objects.ts";
import { type Position, positionAt } from "./position.ts";
import { readOutlines, readSummaries } from "./read-conversations.ts";
import { listExchanges, listNotes, type NotesRequest } from "./read-exchanges.ts";

/** Enough turns on each side of one to get past its subagents, and those that started in the same millisecond. */
const NEIGHBOURS = 500;

/**
 * Also removes the notes on the turn, its subagents' exchanges and its delegations, whose tasks may quote it. Nothing of
 * another user's goes: anyone can send a turn into another's conversation. Returns how many exchanges were removed.
 */
export async function eraseTurn(objects: Objects, turn: Turn, reach: Reach): Promise<number> {
  const conversationId = turn.facts.conversation_id?.value;
  const own = tombstonesOf(turn, reach, Date.now());
  if (!conversationId || !hasText(turn)) return (await eraseAll(objects, own)).erased;

  const stretches = await stretchesOf(objects, turn, conversationId);
  // Recorded before the subagents are looked for, so that none can be written behind that.
  await recordEverywhere(objects, { ...own, ...stretches });
  const found: Erasures = {};
  let after: Position | undefined;
  do {
    const filters = { conversation_id: conversationId, origin: "subagent" };
    const page = await listExchanges(objects, filters, { order: "asc", limit: LIMITS.pageItems, after });
    const subagents = page.found
      .map((one) => one.turn)
      .filter((one) => (userOf(one) ?? userOf(turn)) === userOf(turn) && idOfTurn(one) !== idOfTurn(turn));
    const erasures = await objects.directory.readErasures(subagents.flatMap(turnSubjects));
    for (const one of subagents) {
      if (isErased(erasures, turnSubjects(one), one.started_at))
        Object.assign(found, tombstonesOf(one, reach, Date.now()));
    }
    after = page.next ?? undefined;
  } while (after);
  // The turn itself goes last, since a call that is repeated after a failure finds the rest by it.
  return (await eraseAll(objects, { ...stretches, ...found })).erased + (await eraseAll(objects, own)).erased;
}

/** Erases what one user has started in a conversation, up to 200 exchanges at a time, and nothing of anyone else. */
export async function erasePart(objects: Objects, user: string, conversation_id: string): Promise<ErasureResult> {
  const until = Date.now();
  await eraseAll(objects, { [partSubject(user, conversation_id)]: until });
  const { found, next } = await listExchanges(
    objects,
    { user, conversation_id, until },
    { order: "asc", limit: LIMITS.pageItems },
  );
  // A note that names nobody is theirs if the whole conversation is.
  const [whole, part] = await Promise.all(
    [{}, { user }].map(async (wanted) => (await readSummaries(objects, [conversation_id], wanted))[0]),
  );
  const isAllTheirs = whole !== undefined && whole.summary.exchanges === part?.summary.exchanges;
  const erasures: Erasures = Object.assign(
    {},
    ...found.map(({ turn }) => tombstonesOf(turn, reachOf(turn, false), until)),
  );
  let after: NotesRequest["after"];
  do {
    const page = await listNotes(
      objects,
      { conversation_id, until },
      { after, limit: LIMITS.pageItems, maxBytes: LIMITS.pageBytes },
    );
    const theirs = page.notes.filter((note) => note.user === user || (note.user === null && isAllTheirs));
    Object.assign(erasures, erasedForever(theirs.map((note) => ownSubject(note.id, note.user))));
    after = page.next ?? undefined;
  } while (after);
  return { erased: (await eraseAll(objects, erasures)).erased, done: next === null };
}

/**
 * Erasures for the stretch of time in which the turn ran. They cover its user's subagents and delegations, and also those that
 * name nobody, unless someone else has turns nearby.
 */
async function stretchesOf(objects: Objects, turn: Turn, conversationId: string): Promise<Erasures> {
  const user = userOf(turn);
  // Subagents run in parallel, so those that ran during this one are not part of it.
  if (originOf(turn) === "subagent") return {};
  const around = await readOutlines(objects, conversationId, positionAt(turn.started_at ?? 0), NEIGHBOURS);
  const neighbours = around.filter(({ origin }) => origin !== "subagent");
  const own = neighbours.filter((other) => other.user === user);
  const { from, to } = runningTime(turn, own, Date.now());
  const users = own.length === neighbours.length ? [user, null] : [user];
  return Object.fromEntries(users.map((one) => [stretchSubject(conversationId, from, one), to]));
}
