import { describeHeld } from "../../hook/spool/backlog.ts";
import { spoolFor } from "../../hook/spool/layout.ts";
import { Queue } from "../../hook/spool/queue.ts";
import { moveRefused, tallyRefusals } from "../../hook/spool/refusals.ts";
import { requireConfig } from "../../hook/system/config.ts";
import type { Home } from "../../hook/system/home.ts";
import { counted } from "../../hook/system/wording.ts";
import { drain } from "./drain.ts";
import { unpark } from "./install/waiting-events.ts";
import { withSpoolLocked } from "./spool-lock.ts";

/** `mine` takes over the events that a token without a user left. `isQuiet` leaves out that all went well. */
type FlushOptions = { refused?: boolean; mine?: boolean; isQuiet?: boolean };

export async function flush(home: Home, options: FlushOptions): Promise<void> {
  requireConfig(home);
  const { sent, refused, waiting, failure, spool } = await withSpoolLocked(home, async () => {
    const config = requireConfig(home);
    if (options.mine) unpark(spoolFor(home, config.url), null);
    const queue = new Queue(home, spoolFor(home, config.url), config.exclude);
    if (options.refused) moveRefused(queue.spool, queue.spool.queue);
    return { ...(await drain(home, queue, config)), spool: queue.spool };
  });
  const held = describeHeld(spool);
  const isClear = !failure && !options.isQuiet;
  if (sent > 0 || isClear)
    console.log(`Sent ${counted(sent, "event")}.${isClear ? ` ${held ?? "Nothing is waiting."}` : ""}`);
  for (const { count, code, detail } of tallyRefusals(spool)) {
    console.log(`${counted(count, "refused event")} set aside (${code}): ${detail}`);
  }
  if (failure) throw new Error(`${counted(waiting, "event")} could not be sent, and will be kept. ${failure.cause}`);
  if (options.refused && refused > 0)
    throw new Error(`${counted(refused, "event")} refused again: see ${spool.refused}.`);
}
