import { SWEEP_PARTS } from "./directory.ts";
import type { Objects } from "./objects.ts";

/**
 * Removes one step of what started before `cutoff`, and says whether that was all. A closed volume in which all has
 * expired is dropped whole. It is emptied only after the directory has let go of it, so no new turn can be lost with it.
 */
export async function removeExpired(objects: Objects, cutoff: number): Promise<boolean> {
  const { directory } = objects;
  for (const number of await directory.retireExpired(cutoff)) {
    await objects.volume(number).drop();
    await directory.forgetRetired(number);
  }
  const volumes = (await directory.volumes()).filter(({ first_at }) => first_at < cutoff);
  const areDone = await Promise.all(volumes.map(({ number }) => objects.volume(number).removeExpired(cutoff)));
  return areDone.every(Boolean);
}

/** Has the directory forget what `removeExpired` has removed. */
export async function sweepDirectory({ directory }: Objects, cutoff: number): Promise<void> {
  for (let part = 0; part < SWEEP_PARTS; part++) await directory.sweep(part, cutoff);
}
