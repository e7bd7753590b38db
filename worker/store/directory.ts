import { DurableObject } from "cloudflare:workers";
import { UNWRITTEN_PREFIX } from "../../schema/store-files.ts";
import { DAY, HOUR } from "../../schema/time.ts";
import type { Erasures } from "../core/erasures.ts";
import { nameDigest } from "../core/text/digest.ts";
import { ERASURES_TABLE, listErasures, readErasures, readErasuresUnder, recordErasures } from "./erasure-table.ts";
import { Database, RESERVE_TABLE } from "./sqlite.ts";

const MIGRATIONS = [
  `-- The newest volume is open to new turns until it has a size. Numbers are never used again.
   CREATE TABLE volumes (
     number INTEGER PRIMARY KEY AUTOINCREMENT,
     first_at INTEGER NOT NULL,
     last_at INTEGER NOT NULL,
     closed_bytes INTEGER
   ) STRICT;
   -- Which volume has an exchange or a note, and which have a conversation. Retention removes entries by their day.
   CREATE TABLE places (key INTEGER PRIMARY KEY, volume INTEGER NOT NULL, day INTEGER NOT NULL) STRICT;
   CREATE TABLE conversations (
     key INTEGER NOT NULL, volume INTEGER NOT NULL, day INTEGER NOT NULL, PRIMARY KEY (key, volume)
   ) STRICT, WITHOUT ROWID;
   ${ERASURES_TABLE} ${RESERVE_TABLE}`,
  `-- Whether a turn of the conversation came under its history's id. Of an older conversation that is not known.
   ALTER TABLE conversations ADD COLUMN has_history_ids INTEGER NOT NULL DEFAULT 1;
   -- The ids of exchanges that have gone into their twins, or were renamed.
   CREATE TABLE aliases (key INTEGER PRIMARY KEY, id TEXT NOT NULL, target TEXT NOT NULL, day INTEGER NOT NULL) STRICT;`,
];

/** Keys are spread evenly, so the tables are swept in this many equal parts. */
export const SWEEP_PARTS = 64;
const KEYS = 2 ** 52;

/** Everything in a volume started from `first_at` through `last_at`. */
export type VolumeEntry = { number: number; first_at: number; last_at: number; closed_bytes: number | null };

/** An exchange or a note that is about to be written. `at` is null for a turn without text. */
export type Placing = {
  id: string;
  at: number | null;
  conversationId: string | null;
  subjects: readonly string[];
  hasHistoryId?: boolean;
  /** If it is new, it goes to the volume that has its conversation's turns of that day, and not to the open one. */
  joinsConversation?: boolean;
};

/** An exchange's earlier id, and the one that it has now. */
export type Alias = { id: string; target: string; at: number };

export type Placement = {
  /** For each item, in order. */
  volumes: number[];
  /** What has been erased of their subjects, for the volumes to check in their own transactions. */
  erasures: Erasures;
  /** The size of all closed volumes together. */
  closedBytes: number;
  openVolume: number | null;
  /** Those of `volumes` that have taken no write yet. */
  unwritten: number[];
  /** For a single item: whether its conversation has a turn under a transcript's id, or lies in several volumes. */
  mayHaveTwin: boolean;
  /** For a single item: the starts that it may move to in its volume without the directory being told. */
  room?: { volume: number; from: number; through: number } | undefined;
};

/** The one object that knows the volumes, where each exchange, note and conversation is, and every erasure. */
export class Directory extends DurableObject {
  readonly #db = new Database(this.ctx.storage, MIGRATIONS);

  /** All of them, or those that have part of a conversation. */
  volumes(conversationId?: string): VolumeEntry[] {
    if (conversationId === undefined) return this.#db.all("SELECT * FROM volumes ORDER BY number");
    const sql = "SELECT volumes.* FROM conversations JOIN volumes ON number = volume WHERE key = ? ORDER BY number";
    return this.#db.all(sql, keyOf(nameDigest(conversationId)));
  }

  volumesOfConversations(ids: string[]): number[][] {
    return ids.map((id) => this.volumes(id).map(({ number }) => number));
  }

  find(
    id: string,
    subjects: string[],
    twinConversation: string | null = null,
  ): { volume: number | null; erasures: Erasures; mayHaveTwin: boolean } {
    return {
      volume: this.#placeOf(id),
      erasures: readErasures(this.#db, subjects),
      mayHaveTwin: this.#mayHaveTwins(twinConversation),
    };
  }

  /** With `volume`, the targets are new ids of rows in that volume, and are placed there too. */
  recordAliases(aliases: Alias[], volume?: number): void {
    this.#db.transaction(() => {
      for (const { id, target, at } of aliases) {
        const day = Math.floor(at / DAY);
        this.#db.run("INSERT OR REPLACE INTO aliases VALUES (?, ?, ?, ?)", keyOf(id), id, target, day);
        if (volume !== undefined)
          this.#db.run("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", keyOf(target), volume, day);
      }
    });
  }

  /** The key under which ids are hidden. No export has it. */
  readIdKey(): string {
    const { kv } = this.ctx.storage;
    if (!kv.get("id_key")) kv.put("id_key", crypto.randomUUID());
    return kv.get<string>("id_key") ?? "";
  }

  /** The erased sketches under each of these prefixes, and the erasures of these subjects. */
  readErasedSketches(prefixes: string[], subjects: string[]): { sketches: Erasures[]; erasures: Erasures } {
    return {
      sketches: prefixes.map((prefix) => readErasuresUnder(this.#db, prefix)),
      erasures: readErasures(this.#db, subjects),
    };
  }

  readAlias(id: string): string | null {
    return this.#db.column<string>("SELECT target FROM aliases WHERE key = ? AND id = ?", keyOf(id), id)[0] ?? null;
  }

  /** Gives each item its volume. That is recorded before the item is written, so a retry lands in the same place. */
  place(items: Placing[]): Placement {
    const db = this.#db;
    return db.transaction(() => {
      db.keepReserve();
      const volumes = items.map(({ id, at, conversationId, hasHistoryId = false, joinsConversation }) => {
        const day = Math.floor((at ?? Date.now()) / DAY);
        const volume =
          this.#placeOf(id) ??
          (joinsConversation ? this.#volumeOfDay(conversationId, day) : null) ??
          this.#openVolume();
        db.run(
          `INSERT INTO places VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET volume = excluded.volume, day = excluded.day
           WHERE excluded.volume <> volume OR excluded.day > day`,
          ...[keyOf(id), volume, day],
        );
        if (conversationId !== null) {
          db.run(
            `INSERT INTO conversations VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
             SET day = max(day, ?3), has_history_ids = max(has_history_ids, ?4) WHERE ?3 > day OR ?4 > has_history_ids`,
            ...[keyOf(nameDigest(conversationId)), volume, day, Number(hasHistoryId)],
          );
        }
        return volume;
      });
      for (const volume of new Set(volumes)) {
        this.#widenSpan(
          volume,
          items.flatMap(({ at }, index) => (volumes[index] === volume ? (at ?? []) : [])),
        );
      }
      const { closedBytes = 0, openVolume = null } =
        db.first<Pick<Placement, "closedBytes" | "openVolume">>(
          "SELECT total(closed_bytes) AS closedBytes, max(iif(closed_bytes IS NULL, number, NULL)) AS openVolume FROM volumes",
        ) ?? {};
      const erasures = readErasures(
        db,
        items.flatMap(({ subjects }) => subjects),
      );
      const unwritten = [...new Set(volumes)].filter((volume) => this.ctx.storage.kv.get(UNWRITTEN_PREFIX + volume));
      const mayHaveTwin = items.length === 1 && this.#mayHaveTwins(items[0]?.conversationId ?? null);
      const room = items.length === 1 ? this.#roomOf(volumes[0] ?? 0, items[0]?.at ?? 0) : undefined;
      return { volumes, erasures, closedBytes, openVolume, unwritten, mayHaveTwin, room };
    });
  }

  markWritten(volume: number): void {
    this.ctx.storage.kv.delete(UNWRITTEN_PREFIX + volume);
  }

  /** Sends new turns to a new volume, and with them any of `unwritten` that this one was too full to take. */
  close(volume: number, bytes: number, unwritten: string[] = []): void {
    this.#db.transaction(() => {
      for (const id of unwritten) this.#db.run("DELETE FROM places WHERE key = ? AND volume = ?", keyOf(id), volume);
      this.#db.run("UPDATE volumes SET closed_bytes = ? WHERE number = ? AND closed_bytes IS NULL", bytes, volume);
    });
  }

  /** Returns how many of them were new. */
  recordErasures(erasures: Erasures): number {
    return this.#db.transaction(() => recordErasures(this.#db, erasures));
  }

  readErasures(subjects: string[]): Erasures {
    return readErasures(this.#db, subjects);
  }

  listErasures(after: string, limit: number): ReturnType<typeof listErasures> {
    return listErasures(this.#db, after, limit);
  }

  releaseReserve(): void {
    this.#db.releaseReserve();
  }

  /** Takes the closed volumes in which all has expired off the list. Returns those that are still to be emptied. */
  retireExpired(cutoff: number): number[] {
    const sql = "DELETE FROM volumes WHERE last_at < ? AND closed_bytes IS NOT NULL RETURNING number";
    this.#db.transaction(() => {
      for (const { number } of this.#db.all<VolumeEntry>(sql, cutoff))
        this.ctx.storage.kv.put(`retired:${number}`, number);
    });
    return [...this.ctx.storage.kv.list<number>({ prefix: "retired:" })].map(([, number]) => number);
  }

  forgetRetired(volume: number): void {
    this.ctx.storage.kv.delete(`retired:${volume}`);
  }

  /** Removes, in one part of the keys, the entries of what the volumes no longer have. */
  sweep(part: number, cutoff: number): void {
    const [from, to] = [part, part + 1].map((edge) => (edge * KEYS) / SWEEP_PARTS);
    this.#db.run("DELETE FROM aliases WHERE key >= ? AND key < ? AND day < ?", from, to, Math.floor(cutoff / DAY));
    for (const table of ["places", "conversations"]) {
      const isGone = "day < ? OR volume NOT IN (SELECT number FROM volumes)";
      this.#db.run(
        `DELETE FROM ${table} WHERE key >= ? AND key < ? AND (${isGone})`,
        from,
        to,
        Math.floor(cutoff / DAY),
      );
    }
  }

  size(): { bytes: number; isEmpty: boolean } {
    return {
      bytes: this.#db.bytes,
      isEmpty: !this.#db.first("SELECT 1 FROM volumes UNION ALL SELECT 1 FROM erasures LIMIT 1"),
    };
  }

  #mayHaveTwins(conversationId: string | null): boolean {
    const sql = "SELECT max(has_history_ids) OR count(*) > 1 FROM conversations WHERE key = ?";
    return conversationId !== null && this.#db.column<number>(sql, keyOf(nameDigest(conversationId)))[0] === 1;
  }

  #placeOf(id: string): number | null {
    const sql = "SELECT volume FROM places JOIN volumes ON number = volume WHERE key = ?";
    return this.#db.first<{ volume: number }>(sql, keyOf(id))?.volume ?? null;
  }

  #volumeOfDay(conversationId: string | null, day: number): number | null {
    const sql = "SELECT min(volume) FROM conversations JOIN volumes ON number = volume WHERE key = ? AND day >= ?";
    return this.#db.column<number | null>(sql, keyOf(nameDigest(conversationId ?? "")), day)[0] ?? null;
  }

  #openVolume(): number {
    const newest = this.#db.first<VolumeEntry>("SELECT * FROM volumes ORDER BY number DESC LIMIT 1");
    if (newest?.closed_bytes === null) return newest.number;
    this.#db.run("INSERT INTO volumes (first_at, last_at) VALUES (?, 0)", Number.MAX_SAFE_INTEGER);
    const opened = this.#openVolume();
    this.ctx.storage.kv.put(UNWRITTEN_PREFIX + opened, true);
    return opened;
  }

  /** Within the volume's span, and no later than the day by which the item's entries expire. */
  #roomOf(volume: number, at: number): Placement["room"] {
    const sql = `SELECT number AS volume, first_at AS "from", min(last_at, ?) AS through FROM volumes WHERE number = ?`;
    return this.#db.first(sql, (Math.floor(at / DAY) + 1) * DAY - 1, volume);
  }

  #widenSpan(volume: number, times: number[]): void {
    if (times.length === 0) return;
    // Each live turn would move the span's end, at the cost of a row written. So a recent end is rounded up to the hour.
    const latest = Math.max(...times);
    const end = Date.now() - latest < HOUR ? Math.ceil(latest / HOUR) * HOUR : latest;
    this.#db.run(
      `UPDATE volumes SET first_at = min(first_at, ?1), last_at = max(last_at, ?2)
       WHERE number = ?3 AND (first_at > ?1 OR last_at < ?2)`,
      ...[Math.min(...times), end, volume],
    );
  }
}

/** The first 52 bits of a digest. Two that happen to share them only share a volume. */
function keyOf(hexDigest: string): number {
  return Number.parseInt(hexDigest.slice(0, 13), 16);
}
