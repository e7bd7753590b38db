import type { Settings } from "../../schema/settings.ts";
import { DAY } from "../../schema/time.ts";

/** What started before this is not kept. Without a retention, nothing did. */
export function retentionCutoff({ TURNLOG_RETENTION_DAYS: days }: Settings, now: number): number {
  return days === undefined ? 0 : now - days * DAY;
}
