import { FREE_PLAN_STORE_MB } from "../../schema/settings.ts";
import type { Placement, Placing } from "./directory.ts";
import { evenIfFull } from "./erase.ts";
import { askEach, type Objects, type Remote } from "./objects.ts";
import { isFullError } from "./sqlite.ts";
import type { Batch, Volume, WriteRules } from "./volume/volume.ts";

const MEGABYTE = 1_000_000;
/** A fifth of what an object may hold, on the free plan and on the paid one, is left for late halves. */
const FREE_PLAN_VOLUME_MB = 800;
const PAID_PLAN_VOLUME_MB = 8000;

export type Writing<Item, Result> = {
  placingOf: (item: Item) => Placing;
  put: (volume: Remote<Volume>, items: Item[], rules: WriteRules) => Promise<Batch<Result>>;
  /** What started before this is not kept. */
  cutoff: number;
  volumeMegabytes: number | undefined;
  /** If the directory has just placed these items. */
  placement?: Placement | undefined;
};

/** Has the directory place each item, writes it there, and closes a volume that has reached its size. */
export async function writeAll<Item, Result>(
  objects: Objects,
  items: readonly Item[],
  writing: Writing<Item, Result>,
  mayMove = true,
): Promise<Result[]> {
  if (items.length === 0) return [];
  const { directory } = objects;
  const { placingOf, put, cutoff, volumeMegabytes } = writing;
  const { volumes, erasures, closedBytes, openVolume, unwritten } =
    writing.placement ?? (await directory.place(items.map(placingOf)));
  const isPaidPlan = closedBytes > FREE_PLAN_STORE_MB * MEGABYTE;
  const closingBytes = (volumeMegabytes ?? (isPaidPlan ? PAID_PLAN_VOLUME_MB : FREE_PLAN_VOLUME_MB)) * MEGABYTE;

  const putIn = async (number: number, own: Item[]): Promise<Result[]> => {
    try {
      const { results, bytes } = await put(objects.volume(number), own, { erasures, cutoff });
      if (unwritten.includes(number)) await directory.markWritten(number);
      if (number === openVolume && bytes >= closingBytes) await directory.close(number, bytes);
      return results;
    } catch (error) {
      // The volume has run out of room before its size, as on a plan with smaller objects than the setting assumes.
      const sealed =
        mayMove && isFullError(error) && (await objects.volume(number).seal(own.map((item) => placingOf(item).id)));
      if (!sealed) throw error;
      await evenIfFull(directory, () => directory.close(number, sealed.bytes, sealed.unwritten));
      const inOpenVolume = (item: Item): Placing => ({ ...placingOf(item), joinsConversation: false });
      return writeAll(objects, own, { ...writing, placingOf: inOpenVolume, placement: undefined }, false);
    }
  };
  const placed = items.map((item, index) => ({ item, index, volume: volumes[index] ?? 0 }));
  const written = await askEach(
    placed,
    ({ volume }) => volume,
    async (number, own) => {
      const ownItems = own.map(({ item }) => item);
      const results = await putIn(number, ownItems);
      return results.map((result, place) => ({ result, index: own[place]?.index ?? 0 }));
    },
  );
  return written.sort((a, b) => a.index - b.index).map(({ result }) => result);
}
