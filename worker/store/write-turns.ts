// A write of turns from its start to its end: hide ids, find twins, merge in the volumes, and do what must follow.

import { type Erasures, turnSubjects } from "../core/erasures.ts";
import type { KnownPlace } from "../core/life/phases.ts";
import { idOfTurn, type Turn } from "../core/merge/turn.ts";
import { arrivalSubjects } from "../core/tombstones.ts";
import { hasIdToHide } from "../core/twins/hidden-id.ts";
import { pairingOf, twinConversationOf } from "../core/twins/sketch.ts";
import type { Placement, Placing } from "./directory.ts";
import { eraseTurn } from "./erase-turns.ts";
import type { HiddenIds } from "./hidden-ids.ts";
import type { Objects } from "./objects.ts";
import { cutRepeatsAcrossVolumes } from "./repeats.ts";
import { finishMoves, planTwins } from "./twins.ts";
import type { TurnWrite, Written } from "./volume/put.ts";
import { type Writing, writeAll } from "./write.ts";

export type TurnWriting<Result> = Pick<Writing<TurnWrite, Result>, "put" | "cutoff" | "volumeMegabytes"> & {
  objects: Objects;
  hiddenIds: HiddenIds;
};

/** `movedTo` is the turn as it was written, if that was under another id. */
export type Homed<Result> = Result & { movedTo?: Turn };

/** One turn from its object. Its first write usually asks the directory and then its volume, and later ones only the volume. */
export async function writeLiveTurn<Result extends Written>(
  writing: TurnWriting<Result>,
  write: TurnWrite,
  placed: KnownPlace | undefined,
): Promise<(Homed<Result> & { placed?: KnownPlace | undefined }) | undefined> {
  // Ids are hidden as events arrive, but a turn that has waited in its object since release 0.2.0 missed that.
  if (hasIdToHide(write.turn)) return (await writeTurns(writing, [write]))[0];
  if (placed && isPlacedAlike(write, placed)) {
    // The volume has its own record of erasures for these subjects. If the row has gone, the directory is asked after all.
    const known = {
      volumes: [placed.volume],
      erasures: {},
      closedBytes: 0,
      openVolume: null,
      unwritten: [],
      mayHaveTwin: false,
    };
    const [result] = await merge(writing, [{ ...write, needsStored: true }], known);
    if (result && result.outcome !== "left_out") return { ...result, placed };
  }
  const placement = await writing.objects.directory.place([placingOf(write)]);
  if (placement.mayHaveTwin && twinConversationOf(write.turn) !== null) return (await writeTurns(writing, [write]))[0];
  const [result] = await merge(writing, [write], placement);
  return result && { ...result, placed: placement.room && { ...placement.room, subjects: subjectsOf(write) } };
}

/** Whether the directory would learn nothing from this write. A turn with its history's part may have a twin to look for. */
function isPlacedAlike(write: TurnWrite, { subjects, from, through }: KnownPlace): boolean {
  const { turn } = write;
  const isWithin = turn.started_at !== null && turn.started_at >= from && turn.started_at <= through;
  const isSingle = ["none", "hooks"].includes(pairingOf(turn));
  return isWithin && isSingle && subjectsOf(write).every((subject) => subjects.includes(subject));
}

function subjectsOf({ turn, earlierSubjects = [] }: TurnWrite): string[] {
  return [...earlierSubjects, ...turnSubjects(turn)];
}

export async function writeTurns<Result extends Written>(
  writing: TurnWriting<Result>,
  given: readonly TurnWrite[],
): Promise<Homed<Result>[]> {
  const { objects, hiddenIds } = writing;
  const hidden = await hiddenIds.hide(given.map(({ turn }) => turn));
  const { moves, copies, writes } = await planTwins(
    objects,
    given.map((write, index) => ({ ...write, ...hidden[index] })),
  );
  const results = await merge(writing, [...moves.map(({ write }) => write), ...writes]);
  const outcomes = results.splice(0, moves.length).map(({ outcome }) => outcome);
  const isWritten = (outcome: string | undefined): boolean =>
    ["created", "updated", "unchanged"].includes(outcome ?? "");
  await finishMoves(
    objects,
    moves.filter((_, index) => isWritten(outcomes[index])),
    copies.filter(({ index }) => isWritten(results[index]?.outcome)),
  );
  for (const [index, { from, write }] of moves.entries()) {
    // The laptop has paired this stored transcript turn with a hooks' turn that was erased, so it must go too.
    if (outcomes[index] === "erased" && pairingOf(from) === "history" && !write.turn.reading?.guess)
      await eraseTurn(objects, from, "owner");
  }
  await cutRepeatsAcrossVolumes(objects, writes, (cut) => merge(writing, cut));
  return results.map((result, index) => {
    const turn = writes[index]?.turn;
    return turn && turn.generation_id !== given[index]?.turn.generation_id ? { ...result, movedTo: turn } : result;
  });
}

export async function recordTombstones({ directory }: Objects, results: readonly Written[]): Promise<void> {
  const tombstones: Erasures = Object.assign({}, ...results.map((result) => result.tombstones));
  if (Object.keys(tombstones).length > 0) await directory.recordErasures(tombstones);
}

async function merge<Result extends Written>(
  writing: TurnWriting<Result>,
  writes: readonly TurnWrite[],
  placement?: Placement,
): Promise<Result[]> {
  const results = await writeAll(writing.objects, writes, { ...writing, placingOf, placement });
  await recordTombstones(writing.objects, results);
  for (const { toErase } of results) if (toErase) await eraseTurn(writing.objects, toErase, "owner");
  return results;
}

function placingOf(write: TurnWrite): Placing {
  const { turn } = write;
  return {
    id: idOfTurn(turn),
    at: turn.started_at,
    conversationId: turn.facts.conversation_id?.value ?? null,
    subjects: [...subjectsOf(write), ...arrivalSubjects(turn)],
    hasHistoryId: ["history", "guessed"].includes(pairingOf(turn)),
  };
}
