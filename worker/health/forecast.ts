import type { Status } from "../../schema/api/status.ts";
import type { Settings } from "../../schema/settings.ts";
import { DAY } from "../../schema/time.ts";
import type { Store } from "../store/store.ts";

const MEGABYTE = 1_000_000;
const RECENT_DAYS = 7;
/** What the directory, and each volume, weighs while empty. */
const EMPTY_BYTES = 150_000;

/** How large the store is, and when it will reach the limit that was set, at the last week's pace. */
export async function forecastStore(store: Store, settings: Settings, now: number): Promise<Status["store"]> {
  const recentFrom = (Math.floor(now / DAY) - RECENT_DAYS) * DAY;
  const { bytes, volumes, exchanges, recent, firstAt } = await store.measure(recentFrom);
  const limit = Math.round(settings.TURNLOG_STORE_LIMIT_MB * MEGABYTE);
  const perDay = recent / Math.max(1, (now - Math.max(Math.floor((firstAt ?? now) / DAY) * DAY, recentFrom)) / DAY);
  const bytesPerDay = exchanges === 0 ? 0 : perDay * Math.max((bytes - (volumes + 1) * EMPTY_BYTES) / exchanges, 1);
  const retentionDays = settings.TURNLOG_RETENTION_DAYS ?? null;
  const willFill = bytesPerDay > 0 && (retentionDays === null || retentionDays * bytesPerDay > limit);
  return {
    size_bytes: bytes,
    limit_bytes: limit,
    volumes,
    exchanges,
    exchanges_per_day: Math.round(perDay * 10) / 10,
    days_until_full: bytes >= limit ? 0 : willFill ? Math.floor((limit - bytes) / bytesPerDay) : null,
    retention_days: retentionDays,
  };
}
