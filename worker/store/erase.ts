// An erasure is recorded in the directory, which tells every later write of it, and then in every volume, which stops the
// writes that were already on their way. Only then is anything removed, so nothing can be written behind it.
import type { ErasureResult } from "../../schema/api/outcomes.ts";
import type { Erasures } from "../core/erasures.ts";
import { askEach, type Objects } from "./objects.ts";
import { isFullError } from "./sqlite.ts";
import { type Erased, STEP_EXCHANGES, STEP_NOTES } from "./volume/removal.ts";

type ErasedInVolume = Erased & { volume: number };

/** Erases to the end. `recorded` counts the erasures that were new. */
export async function eraseAll(objects: Objects, erasures: Erasures): Promise<{ erased: number; recorded: number }> {
  const total = { erased: 0, recorded: 0 };
  for (let isDone = Object.keys(erasures).length === 0; !isDone; ) {
    const { erased, recorded, done } = await eraseStep(objects, erasures);
    total.erased += erased;
    total.recorded += recorded;
    isDone = done;
  }
  return total;
}

/** Records erasures, and removes one step's worth of what they cover. `recorded` counts those that were new. */
export async function eraseStep(objects: Objects, erasures: Erasures): Promise<ErasureResult & { recorded: number }> {
  const { directory } = objects;
  // If even the reserve of a full directory is spent, the text still goes, and the caller is told to try again.
  const unrecorded: unknown[] = [];
  const record = (some: Erasures): Promise<number> =>
    evenIfFull(directory, () => directory.recordErasures(some)).catch((error) => {
      if (!isFullError(error)) throw error;
      return unrecorded.push(error);
    });
  const remove = async (items: ErasedInVolume[]): Promise<number> => {
    const counts = await askEach(
      items,
      ({ volume }) => volume,
      async (number, own) => {
        const volume = objects.volume(number);
        return [await evenIfFull(volume, () => volume.erase(own))];
      },
    );
    return counts.reduce((sum, count) => sum + count, 0);
  };

  const recorded = await record(erasures);
  const numbers = (await directory.volumes()).map(({ number }) => number);
  const found = await Promise.all(
    numbers.map(async (number) => {
      const volume = objects.volume(number);
      return { volume: number, ...(await evenIfFull(volume, () => volume.beginErasing(erasures))) };
    }),
  );
  const notes = found.flatMap(({ volume, notes }) => notes.map((note) => ({ ...note, volume })));
  // Notes go before their exchanges, since a step that is repeated after a failure finds some of them by those.
  const hasMoreNotes = notes.length >= STEP_NOTES;
  const exchanges = hasMoreNotes
    ? []
    : found.flatMap(({ volume, exchanges }) => exchanges.map((one) => ({ ...one, volume }))).slice(0, STEP_EXCHANGES);
  const parts = exchanges.flatMap(({ part }) => part ?? []);
  const unnamed = await askEach(
    parts.length > 0 ? numbers : [],
    (number) => number,
    async (volume) => (await objects.volume(volume).findUnnamedNotes(parts)).map((note) => ({ ...note, volume })),
  );

  const tombstones = [...notes, ...unnamed, ...exchanges].flatMap((one) => Object.entries(one.tombstones));
  if (tombstones.length > 0) await record(Object.fromEntries(tombstones));
  await remove([...notes, ...unnamed]);
  const erased = await remove(exchanges);
  if (unrecorded.length > 0) throw unrecorded[0];
  return { erased, done: !hasMoreNotes && exchanges.length < STEP_EXCHANGES, recorded };
}

/** Stops writes, and removes nothing. A full object is passed over here, since the removal that follows reports it. */
export async function recordEverywhere(objects: Objects, erasures: Erasures): Promise<void> {
  const unlessFull = (error: unknown): void => {
    if (!isFullError(error)) throw error;
  };
  await objects.directory.recordErasures(erasures).catch(unlessFull);
  const volumes = await objects.directory.volumes();
  await Promise.all(volumes.map(({ number }) => objects.volume(number).beginErasing(erasures).catch(unlessFull)));
}

/** Makes a call that must work in a full object too, if need be on the room that the object has set aside. */
export async function evenIfFull<Result>(
  object: { releaseReserve(): Promise<void> },
  call: () => Promise<Result>,
): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    if (!isFullError(error)) throw error;
    await object.releaseReserve();
    return call();
  }
}
