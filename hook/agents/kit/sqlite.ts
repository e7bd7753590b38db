import type { DatabaseSync } from "node:sqlite";

/** Opens an agent's database for reading only. Keep `work` short: it may hold a lock that the agent is waiting for. */
export function withDatabase<Result>(path: string, work: (database: DatabaseSync) => Result): Result {
  // Not imported at the top: Node 20 lacks it, and loading it would slow every hook that runs in Node.
  const sqlite = process.getBuiltinModule?.("node:sqlite");
  if (!sqlite) throw new Error("it needs Node 22.15 or later");
  const database = new sqlite.DatabaseSync(path, { readOnly: true });
  try {
    database.exec("PRAGMA busy_timeout = 2000");
    return work(database);
  } finally {
    database.close();
  }
}
