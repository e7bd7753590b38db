// Locally, workerd keeps each Durable Object, and D1, in a SQLite file. This is the upkeep that Cloudflare does by itself.
import { existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { ERASED_KEY } from "../../../schema/store-files.ts";
import { assertNoFileLost } from "./lost-files.ts";
import { filesIn, hasTable, withDatabase } from "./sqlite-files.ts";

/** The size of an object's file once it has deleted its state. */
const EMPTY_FILE_BYTES = 4096;
const ALARMS_AT_ONCE = 50;
/** An object stays in memory for ten seconds after its alarm, so this keeps about 250 there. */
const ALARM_GAP_MS = 40;

export class ObjectFiles {
  readonly #dataDir: string;
  readonly #workerName: string;

  constructor(dataDir: string, workerName: string) {
    this.#dataDir = dataDir;
    this.#workerName = workerName;
  }

  /** Call this while workerd is not running. It throws if the store has lost a file. */
  prepareForStart(): void {
    assertNoFileLost((className) => this.#folderOf(className));
    for (const folder of this.#shortLivedFolders()) {
      restoreRenamedFiles(folder);
      removeEmptyFiles(folder);
      spreadOverdueAlarms(folder);
    }
    for (const path of filesIn(this.#folderOf("Volume"))) tidy(path, rewriteIfErased);
    this.rewriteEmptiedD1();
  }

  /** Once the upgrade has emptied the first release's database, its text is still in the file's unused space. */
  rewriteEmptiedD1(): void {
    for (const path of filesIn(join(this.#dataDir, "d1/miniflare-D1DatabaseObject"))) {
      tidy(path, (database) => {
        if (hasTable(database, "exchanges") && !database.prepare("SELECT 1 FROM exchanges").get()) rewrite(database);
      });
    }
  }

  #shortLivedFolders(): string[] {
    return ["TurnObject", "NoteObject"].map((name) => this.#folderOf(name)).filter((folder) => existsSync(folder));
  }

  #folderOf(className: string): string {
    return join(this.#dataDir, "do", `${this.#workerName}-${className}`);
  }
}

/** workerd would run every overdue alarm at once, each in an object of its own, before it answered any request. */
function spreadOverdueAlarms(folder: string): void {
  const path = join(folder, "metadata.sqlite");
  if (!existsSync(path)) return;
  tidy(path, (database) => {
    if (!hasTable(database, "_cf_ALARM")) return;
    const nanoseconds = (ms: number): bigint => BigInt(ms) * 1_000_000n;
    database
      .prepare(
        `UPDATE _cf_ALARM SET scheduled_time = :now + overdue.place * :gap
         FROM (SELECT actor_id, row_number() OVER (ORDER BY scheduled_time) AS place FROM _cf_ALARM WHERE scheduled_time <= :now) AS overdue
         WHERE _cf_ALARM.actor_id = overdue.actor_id AND place > ${ALARMS_AT_ONCE}`,
      )
      .run({ now: nanoseconds(Date.now()), gap: nanoseconds(ALARM_GAP_MS) });
  });
}

/** Release 0.2.0 renamed a file to `.empty` before removing it. If it was stopped in between, the file may hold a turn. */
function restoreRenamedFiles(folder: string): void {
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".empty"))) {
    const original = join(folder, basename(name, ".empty"));
    if (existsSync(original)) rmSync(join(folder, name));
    else renameSync(join(folder, name), original);
  }
}

/** Removes the files of finished objects. One with a write-ahead log stays, since the log may hold all of its state. */
function removeEmptyFiles(folder: string): void {
  for (const path of filesIn(folder)) {
    if (statSync(path).size <= EMPTY_FILE_BYTES && !existsSync(`${path}-wal`)) rmSync(path);
  }
}

function rewriteIfErased(database: DatabaseSync): void {
  if (!hasTable(database, "_cf_KV") || !database.prepare("SELECT 1 FROM _cf_KV WHERE key = ?").get(ERASED_KEY)) return;
  database.exec("INSERT INTO search (search) VALUES ('optimize')");
  rewrite(database);
  database.prepare("DELETE FROM _cf_KV WHERE key = ?").run(ERASED_KEY);
}

/** SQLite leaves what it deletes in unused space and in its log, until the file is written anew. */
function rewrite(database: DatabaseSync): void {
  database.exec("PRAGMA busy_timeout = 5000; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

/** Upkeep that fails, as on a full disk, is reported and does not keep the server from starting. */
function tidy(path: string, work: (database: DatabaseSync) => void): void {
  try {
    withDatabase(path, work);
  } catch (error) {
    console.error(`Could not tidy ${path}: ${(error as Error).message}`);
  }
}
