// Locally, workerd keeps each Durable Object, and D1, in a SQLite file. This is the upkeep that Cloudflare does by itself.
import { existsSync, statSync } from "node:fs";
import { readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { ERASED_KEY } from "../../../schema/store-files.ts";
import { assertNoFileLost } from "./lost-files.ts";
import { filesIn, hasTable, OBJECT_FILE, withDatabase } from "./sqlite-files.ts";

/** What an object leaves once it has deleted its state. */
const EMPTY_FILE_BYTES = 4096;
const SET_ASIDE = ".empty";
const SWEEP_PAUSE_MS = 15_000;
/** An object keeps its file open for ten seconds after it has emptied it. */
const IDLE_MS = 20_000;
const ALARMS_AT_ONCE = 50;
/** An object stays in memory for ten seconds after its alarm, so this keeps about 250 there. */
const ALARM_GAP_MS = 40;

export class ObjectFiles {
  readonly #dataDir: string;
  readonly #workerName: string;
  readonly #startedAt = Date.now();

  constructor(dataDir: string, workerName: string) {
    this.#dataDir = dataDir;
    this.#workerName = workerName;
  }

  /** Call this while workerd is not running. It throws if the store has lost a file. */
  async prepareForStart(): Promise<void> {
    assertNoFileLost((className) => this.#folderOf(className));
    for (const folder of this.#shortLivedFolders()) {
      await settleSetAside(folder);
      spreadOverdueAlarms(folder);
    }
    for (const path of filesIn(this.#folderOf("Volume"))) tidy(path, rewriteIfErased);
    this.rewriteEmptiedD1();
  }

  /** Clears away the files of finished turns, from now on. */
  keepSweeping(signal: AbortSignal): void {
    const sweep = async (): Promise<void> => {
      for (;;) {
        const idleSince = Math.max(this.#startedAt, Date.now() - IDLE_MS);
        for (const folder of this.#shortLivedFolders()) await removeEmptyFiles(folder, idleSince);
        await sleep(SWEEP_PAUSE_MS, undefined, { signal, ref: false });
      }
    };
    sweep().catch(
      (error: Error) => signal.aborted || console.error(`Finished turns' files are not cleared away: ${error.message}`),
    );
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

/**
 * An object that is in use has a write-ahead log beside its file. One could come into use just as its file is judged, so
 * the file is only set aside, and is put back if a log then appears without a new file.
 */
async function removeEmptyFiles(folder: string, idleSince: number): Promise<void> {
  const names = new Set(await readdir(folder));
  for (const name of names) {
    if (!OBJECT_FILE.test(name) || names.has(`${name}-wal`)) continue;
    const path = join(folder, name);
    // An object's file is gone for a moment as it empties it, and Windows refuses to rename one that is open.
    const file = await stat(path).catch(() => null);
    if (file && file.size <= EMPTY_FILE_BYTES && file.mtimeMs < idleSince)
      await rename(path, path + SET_ASIDE).catch(() => {});
  }
  await sleep(1000, undefined, { ref: false });
  await settleSetAside(folder);
}

async function settleSetAside(folder: string): Promise<void> {
  for (const name of (await readdir(folder)).filter((found) => found.endsWith(SET_ASIDE))) {
    const [aside, path] = [join(folder, name), join(folder, name.slice(0, -SET_ASIDE.length))];
    const isInUse = !existsSync(path) && (existsSync(`${path}-wal`) || statSync(aside).size > EMPTY_FILE_BYTES);
    await (isInUse ? rename(aside, path) : rm(aside));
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
