import { HOUR, MINUTE } from "../../schema/time.ts";
import { logFailure } from "../log.ts";

/** An alarm's handler may run for 15 minutes. */
const HOLD_MS = 14 * MINUTE;

/**
 * Runs an alarm's work, and sets the alarm again if that fails. A spent quota refuses that write too. The platform then
 * runs a handler that throws six more times, within about two minutes, and drops the alarm for good. So each of those runs
 * first keeps trying for as long as it may, about 100 minutes in all. After that, what the object holds stays in it, and its
 * next event sets the alarm again. To wake it sooner would take a list of waiting turns, and so a row written for every turn.
 */
export async function keepAlarm(ctx: DurableObjectState, during: string, work: () => Promise<void>): Promise<void> {
  try {
    return await work();
  } catch (error) {
    logFailure(during, error);
  }
  for (const until = Date.now() + HOLD_MS; ; await scheduler.wait(MINUTE)) {
    try {
      return await ctx.storage.setAlarm(Date.now() + HOUR);
    } catch (error) {
      if (Date.now() + MINUTE > until) throw error;
    }
  }
}
