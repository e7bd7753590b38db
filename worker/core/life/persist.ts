import { MINUTE } from "../../../schema/time.ts";
import { isPaired } from "../merge/turn.ts";
import type { Context, Disk, Effect, Holding, InStore } from "./phases.ts";

/**
 * Saves what the store lacks in the object's own storage, and makes sure of an alarm near `due`. Both are billed writes, and
 * each event moves `due`, so the alarm is moved only when it is outside a window:
 * - It may be a little late (a thirtieth of the wait, at most a minute), so that one alarm serves a burst of events.
 * - It may be early by half the remaining wait, since most turns end before it fires. A turn that is about to be forwarded
 *   will need its alarm, so that one may not be early.
 */
export function persist(
  { held, disk }: Holding,
  due: number,
  inStore: InStore | undefined,
  { now, targets }: Context,
): { disk: Disk; effects: Effect[] } {
  const latest = Math.round(due + Math.min((due - held.last_event_at) / 30, MINUTE));
  const earliest = targets.length > 0 && isPaired(held.turn) ? due : (now + due) / 2;
  const save: Effect = { type: "save", held: { ...held, in_store: inStore } };
  if (disk?.alarmAt == null || disk.alarmAt < earliest || disk.alarmAt > latest)
    return { disk: { alarmAt: latest, inStore }, effects: [save, { type: "arm", at: latest }] };
  const mustSave = inStore?.part === "none" || disk.inStore?.part === "none";
  return mustSave ? { disk: { ...disk, inStore }, effects: [save] } : { disk, effects: [] };
}
