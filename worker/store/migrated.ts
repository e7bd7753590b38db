import { rowsOf } from "./sql.ts";

/** The last file in migrations/. A test holds the two together. */
export const LATEST_MIGRATION = "0001_first_release.sql";

export async function isMigrated(db: D1Database): Promise<boolean> {
  const rows = await rowsOf(db, "SELECT 1 FROM d1_migrations WHERE name = ?", LATEST_MIGRATION).catch(() => []);
  return rows.length > 0;
}
