import type { Note } from "../../schema/api/conversation.ts";
import { LIMITS } from "../../schema/limits.ts";
import { headItems, utf8Bytes } from "../core/text/measure.ts";
import { isoTime } from "../core/text/time.ts";
import { delegationsSubject, erasedSql, FOREVER, subjectsOf } from "./erasures.ts";
import { forRows, rowsOf, type Where, whereAll } from "./sql.ts";

export type NoteOutcome = "recorded" | "duplicate" | "erased";

export type NoteFilters = {
  conversation_id?: string | undefined;
  user?: string | undefined;
  agent?: string | undefined;
  since?: number | undefined;
  until?: number | undefined;
};

/** A note's place in the order of time. */
export type NotePosition = { at: number; id: string };

type NoteKey = NotePosition & { bytes: number; user: string | null; agent: string };

const IS_ERASED = `(${erasedSql("incoming -> 'subjects'", "incoming ->> 'at'")} OR EXISTS (SELECT 1 FROM erasures
  WHERE subject BETWEEN incoming ->> '$.windows[0]' AND incoming ->> '$.windows[1]' AND through >= incoming ->> 'at'))`;
const SCAN_ROWS = 2000;

/** One transaction. A repeat keeps the earliest time. */
export async function writeNotes(db: D1Database, notes: readonly Note[]): Promise<Map<string, NoteOutcome>> {
  if (notes.length === 0) return new Map();
  const rows = notes.map((note) => [JSON.stringify(columnsOf(note))]);
  const statements = (sql: string): D1PreparedStatement[] =>
    forRows(db, rows, (values) => `WITH given(incoming) AS (${values}) ${sql}`);
  const results = await db.batch<{ id: string; outcome: NoteOutcome }>([
    ...statements(`
      SELECT incoming ->> 'id' AS id, iif(${IS_ERASED}, 'erased',
        iif(EXISTS (SELECT 1 FROM notes WHERE id = incoming ->> 'id'), 'duplicate', 'recorded')) AS outcome
      FROM given`),
    // A replay without its capture time would look new, so a refused note's id is erased too.
    ...statements(`INSERT OR IGNORE INTO erasures SELECT incoming ->> 'id', ${FOREVER} FROM given WHERE ${IS_ERASED}`),
    ...statements(`
      INSERT INTO notes (id, type, conversation_id, exchange_id, agent, user, at, bytes, body)
      SELECT incoming ->> 'id', incoming ->> 'type', incoming ->> 'conversation_id', incoming ->> 'exchange_id',
        incoming ->> 'agent', incoming ->> 'user', incoming ->> 'at', incoming ->> 'bytes', incoming ->> 'body'
      FROM given WHERE NOT ${IS_ERASED}
      ON CONFLICT DO UPDATE SET at = min(at, excluded.at), user = coalesce(user, excluded.user)
      WHERE excluded.at < at OR (user IS NULL AND excluded.user IS NOT NULL)`),
  ]);
  return new Map(results.flatMap((result) => result.results.map(({ id, outcome }) => [id, outcome] as const)));
}

/** Notes in the order of time, as many as fit. `next` is null when none is left. */
export async function readNotes(
  db: D1Database,
  filters: NoteFilters,
  page: { after?: NotePosition | undefined; limit: number; maxBytes?: number },
): Promise<{ notes: Note[]; next: NotePosition | null }> {
  const { after = { at: -1, id: "" }, limit, maxBytes = LIMITS.pageBytes } = page;
  const { index, where } = planFor(filters, after.at);
  const scanLimit = filters.agent || (filters.conversation_id && filters.user) ? SCAN_ROWS : limit + 1;
  const scanned = await rowsOf<NoteKey>(
    db,
    `SELECT id, at, bytes, user, agent FROM notes INDEXED BY ${index}
     WHERE ${where.sql} AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?`,
    ...[...where.values, after.at, after.id, scanLimit],
  );
  const matching = scanned.filter(
    (key) => key.agent === (filters.agent ?? key.agent) && key.user === (filters.user ?? key.user),
  );
  const keys = headItems(matching.slice(0, limit), maxBytes, ({ bytes }) => bytes);
  const isCut = keys.length < matching.length;
  const last = isCut ? (keys.at(-1) ?? after) : scanned.length === scanLimit ? scanned.at(-1) : undefined;
  return { notes: await readBodies(db, keys), next: last ? { at: last.at, id: last.id } : null };
}

function planFor(
  { conversation_id, user, since = 0, until }: NoteFilters,
  from: number,
): { index: string; where: Where } {
  const times = { "at >= ?": Math.max(since, from), "at <= ?": until };
  if (conversation_id)
    return { index: "notes_by_conversation", where: whereAll({ "conversation_id = ?": conversation_id, ...times }) };
  return { index: user ? "notes_by_user" : "notes_by_time", where: whereAll({ "user = ?": user, ...times }) };
}

async function readBodies(db: D1Database, keys: NoteKey[]): Promise<Note[]> {
  if (keys.length === 0) return [];
  const sql = "SELECT body, user, at FROM json_each(?) AS wanted CROSS JOIN notes ON notes.id = wanted.value";
  const rows = await rowsOf<{ body: string } & NoteKey>(db, sql, JSON.stringify(keys.map(({ id }) => id)));
  return rows.map(({ body, user, at }) => ({ ...JSON.parse(body), user, at: isoTime(at) }));
}

function columnsOf(note: Note): object {
  const { id, type, conversation_id, agent, user, at } = note;
  const exchange_id = type === "delegation" ? null : note.exchange_id;
  // A repeat may change these two, so the columns alone hold them.
  const body = JSON.stringify({ ...note, user: null, at: null });
  const subjects = [...subjectsOf(id, user, conversation_id), ...(exchange_id ? [exchange_id] : [])];
  const windows = exchange_id ? null : [0, Date.parse(at)].map((from) => delegationsSubject(conversation_id, from));
  return {
    id,
    type,
    conversation_id,
    exchange_id,
    agent,
    user,
    at: Date.parse(at),
    bytes: utf8Bytes(body),
    body,
    subjects,
    windows,
  };
}
