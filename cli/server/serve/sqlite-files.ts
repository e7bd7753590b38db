// The SQLite files in which workerd keeps objects.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";

const OBJECT_FILE = /^[0-9a-f]{64}\.sqlite$/;

export function filesIn(folder: string): string[] {
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => OBJECT_FILE.test(name))
        .map((name) => join(folder, name))
    : [];
}

export function withDatabase<Result>(
  path: string,
  work: (database: DatabaseSync) => Result,
  options: { readOnly?: boolean } = {},
): Result {
  // Loaded late: the command starts on Node 20, which lacks it.
  const database = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(path, options);
  try {
    return work(database);
  } finally {
    database.close();
  }
}

export function hasTable(database: DatabaseSync, name: string): boolean {
  return database.prepare("SELECT 1 FROM sqlite_master WHERE name = ?").get(name) !== undefined;
}
