// Tombstones: the entries that are added to the record of erasures when a turn is erased, so that a replay, a back-fill or an
// import cannot bring it back under any of its ids. Some hold for every sender, and some only for the turn's owner.
import { type Erasures, erasedForever, historyIdOf, ownSubject, subjectOf } from "./erasures.ts";
import { hasHookText, idOfTurn, isCapturedLive, type Turn, userOf } from "./merge/turn.ts";
import { copySubjects, copyTombstonesOf, erasedSketchOf } from "./twins/erased.ts";

export type Reach = "everyone" | "owner";

/**
 * A turn that hooks captured is refused from every sender, and so is one that an admin erased by its id or conversation.
 * Any other may have been read from a copy of a colleague's transcript, and that colleague must still be able to send theirs.
 */
export function reachOf(turn: Turn, isByAdmin: boolean): Reach {
  return isByAdmin || isCapturedLive(turn) ? "everyone" : "owner";
}

export function tombstonesOf(turn: Turn, reach: Reach, now: number): Erasures {
  return {
    ...idTombstonesOf(turn, reach),
    ...copyTombstonesOf(turn, now),
    ...erasedSketchOf(turn, reach === "everyone", now),
  };
}

/** For a write that was refused for starting before an erasure. Sent again without its capture time, it would look new. */
export function refusalTombstonesOf(turn: Turn, now: number): Erasures {
  return hasHookText(turn) ? tombstonesOf(turn, "owner", now) : idTombstonesOf(turn, "owner");
}

/**
 * Subjects that are checked only for a turn that is not stored yet. They follow from its other id and its words, which any
 * sender can claim, so they may keep a new exchange out but must never remove a stored one.
 */
export function arrivalSubjects(turn: Turn): string[] {
  const related = [historyIdOf(turn)].filter((id) => id !== null);
  return [...related, ...[idOfTurn(turn), ...related].map(otherIdSubject), ...copySubjects(turn)];
}

function idTombstonesOf(turn: Turn, reach: Reach): Erasures {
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
