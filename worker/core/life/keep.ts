import { MINUTE } from "../../../schema/time.ts";
import { isPaired } from "../merge/turn.ts";
import type { Context, Disk, Effect, Holding, InStore } from "./phases.ts";

/**
 * Sees that the object's storage has what the store lacks, and an alarm for `due`. Both are billed writes, so an alarm is set
 * a little late, to serve a burst of events. One that would fire early stays too, if it is far enough off that the turn will
 * most likely have ended by then. Only a turn that is about to be forwarded is sure to need its alarm on time.
 */
export function keep(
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
