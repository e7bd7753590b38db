// What is put on record when a turn is erased, so that it cannot come back under any of its ids, and whom that holds for.
import { type Erasures, erasedForever, historyIdOf, ownSubject, subjectOf } from "./erasures.ts";
import { hasHookText, idOfTurn, type Turn, userOf } from "./merge/turn.ts";
import { copyBarsOf, copySubjects, ghostsOf } from "./twins/erased.ts";

export type Reach = "everyone" | "owner";

/**
 * A turn that hooks captured is barred for everyone, and so is one that an admin picked out, alone or by its conversation.
 * Any other may be a copy of somebody else's transcript, who must still be able to send their own.
 */
export function reachOf(turn: Turn, isByAdmin: boolean): Reach {
  return isByAdmin || hasHookText(turn) ? "everyone" : "owner";
}

export function barsOf(turn: Turn, reach: Reach, now: number): Erasures {
  return {
    ...idBarsOf(turn, reach),
    ...copyBarsOf(turn, now),
    ...ghostsOf(turn, reach === "everyone", now),
  };
}

/** For a write that was refused as erased by its time, since a replay without its capture time would look new. */
export function refusalBarsOf(turn: Turn, now: number): Erasures {
  return hasHookText(turn) ? barsOf(turn, "owner", now) : idBarsOf(turn, "owner");
}

/** Anyone can claim that a turn has some other id, so these subjects only keep a new exchange out, and remove none. */
export function arrivalSubjects(turn: Turn): string[] {
  const related = [historyIdOf(turn)].filter((id) => id !== null);
  return [...related, ...[idOfTurn(turn), ...related].map(otherIdSubject), ...copySubjects(turn)];
}

function idBarsOf(turn: Turn, reach: Reach): Erasures {
  const [id, user, historyId] = [idOfTurn(turn), userOf(turn), historyIdOf(turn)];
  return erasedForever([
    ownSubject(id, user),
    ...(historyId === null ? [] : [ownSubject(historyId, user)]),
    // Through a shared token, a turn's later events may name nobody.
    ...(reach === "everyone" ? [id] : hasHookText(turn) && turn.owner === null ? [ownSubject(id, null)] : []),
    ...(reach === "everyone" && historyId !== null ? [otherIdSubject(historyId)] : []),
  ]);
}

function otherIdSubject(id: string): string {
  return subjectOf("other_id", id);
}
