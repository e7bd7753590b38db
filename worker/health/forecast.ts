import type { Status } from "../../schema/api/status.ts";
import type { Settings } from "../../schema/settings.ts";
import { DAY } from "../core/text/time.ts";
import { readStoreSize } from "../store/totals.ts";

const MEGABYTE = 1_000_000;
const PAID_PLAN_BYTES = 10_000 * MEGABYTE;
const RECENT_DAYS = 7;
/** What the tables and the search index weigh while empty. */
const EMPTY_BYTES = 100_000;

/** How full the store is, and when it will be full at the last week's pace. */
export async function forecastStore(db: D1Database, settings: Settings, now: number): Promise<Status["store"]> {
  const { bytes, exchanges, recent, firstDay } = await readStoreSize(db, now - RECENT_DAYS * DAY);
  const setLimit = settings.TURNLOG_STORE_LIMIT_MB * MEGABYTE;
  // A database cannot be asked for its plan, but one that has grown well past the limit is on the paid one.
  const limit = bytes > setLimit * 1.1 ? Math.max(setLimit, PAID_PLAN_BYTES) : setLimit;
  const today = now / DAY;
  const perDay = recent / Math.max(1, today - Math.max(firstDay ?? today, Math.floor(today) - RECENT_DAYS));
  const bytesPerDay = exchanges === 0 ? 0 : (perDay * Math.max(bytes - EMPTY_BYTES, exchanges)) / exchanges;
  const retentionDays = settings.TURNLOG_RETENTION_DAYS ?? null;
  const willFill = bytesPerDay > 0 && (retentionDays === null || retentionDays * bytesPerDay > limit);
  return {
    size_bytes: bytes,
    limit_bytes: limit,
    exchanges,
    exchanges_per_day: Math.round(perDay * 10) / 10,
    days_until_full: willFill ? Math.max(0, Math.floor((limit - bytes) / bytesPerDay)) : null,
    retention_days: retentionDays,
  };
}
