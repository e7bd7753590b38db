// A volume's part of each conversation. With a user, that is only this user's turns.
import type { ConversationSummary } from "../../../schema/api/conversation.ts";
import type { TurnOutline } from "../../core/loops/find.ts";
import { headCharacters } from "../../core/text/measure.ts";
import type { SeqRange } from "../position.ts";
import { type Database, whereAll } from "../sqlite.ts";
import { inflate } from "./compression.ts";
import type { Row } from "./tables.ts";

const TITLE_CHARACTERS = 120;
/** Enough of a deflated text to hold a title. */
const TITLE_BYTES = 2048;

export type ConversationPart = Omit<ConversationSummary, "started_at" | "last_started_at"> & {
  started_at: number;
  first_seq: number;
  /** The row that the title is from, or null if the user gave no prompt here. */
  title_seq: number | null;
  last_seq: number;
};

export function countInConversation(db: Database, row: Omit<Row, "ledger">, sign: 1 | -1): void {
  if (row.conversation_id === null) return;
  const key = [row.conversation_id, row.user ?? ""];
  const counted = db.first<{ exchanges: number; last_seq: number }>(
    `INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id, user) DO UPDATE SET
       last_seq = max(last_seq, excluded.last_seq), exchanges = exchanges + excluded.exchanges,
       input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens
     RETURNING exchanges, last_seq`,
    ...[...key, row.seq, sign, sign * row.input_tokens, sign * row.output_tokens],
  );
  if (counted?.exchanges === 0) db.run("DELETE FROM conversations WHERE id = ? AND user = ?", ...key);
  else if (sign < 0 && counted?.last_seq === row.seq) {
    db.run(
      `UPDATE conversations SET last_seq =
         (SELECT seq FROM exchanges WHERE conversation_id = ?1 AND coalesce(user, '') = ?2 ORDER BY seq DESC LIMIT 1)
       WHERE id = ?1 AND user = ?2`,
      ...key,
    );
  }
}

/** The conversations whose latest exchange in this volume lies in the range, the latest first. */
export function listLatest(
  db: Database,
  user: string | undefined,
  range: SeqRange,
  limit: number,
): { id: string; seq: number }[] {
  const isLatestUser = "NOT EXISTS (SELECT 1 FROM conversations WHERE id = latest.id AND +last_seq > latest.last_seq)";
  const where = whereAll({ "user = ?": user, "last_seq >= ?": range.from, "last_seq <= ?": range.to });
  return db.all(
    `SELECT id, last_seq AS seq FROM conversations AS latest
     WHERE ${where.sql} ${user === undefined ? `AND ${isLatestUser}` : ""} ORDER BY last_seq DESC LIMIT ?`,
    ...[...where.values, limit],
  );
}

export function readPart(db: Database, id: string, user: string | undefined): ConversationPart | undefined {
  const own = "conversation_id = ?1 AND (?2 IS NULL OR user = ?2)";
  const opening = db.first<
    Pick<ConversationPart, "first_seq" | "started_at" | "user" | "agent" | "project"> & Pick<Row, "response">
  >(
    `SELECT seq AS first_seq, started_at, user, agent, project, response FROM exchanges WHERE ${own} ORDER BY seq LIMIT 1`,
    ...[id, user ?? null],
  );
  const titling = db.first<{ seq: number; text: number }>(
    `SELECT seq, coalesce(prompt, response) AS text FROM exchanges WHERE ${own} AND origin = 'user' ORDER BY seq LIMIT 1`,
    ...[id, user ?? null],
  );
  const sums = db.first<Pick<ConversationPart, "last_seq" | "exchanges" | "input_tokens" | "output_tokens">>(
    `SELECT max(last_seq) AS last_seq, sum(exchanges) AS exchanges,
       sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
     FROM conversations WHERE id = ?1 AND (?2 IS NULL OR user = ?2)`,
    ...[id, user ?? null],
  );
  if (!opening || !sums) return undefined;
  const { response, ...first } = opening;
  return { id, title: titleOf(db, titling?.text ?? response), title_seq: titling?.seq ?? null, ...first, ...sums };
}

function titleOf(db: Database, textId: number | null): string {
  const text = db.first<{ head: ArrayBuffer }>(
    `SELECT substr(deflated, 1, ${TITLE_BYTES}) AS head FROM texts WHERE id = ?`,
    textId,
  );
  const start = headCharacters(text ? inflate(text.head) : "", 4 * TITLE_CHARACTERS);
  return headCharacters(start.replace(/\s+/g, " ").trim(), TITLE_CHARACTERS);
}

export type OutlineRow = TurnOutline & Pick<Row, "seq">;

/** Up to `limit` of a conversation's turns on each side of a row number. One at that number counts as before it. */
export function readOutlines(
  db: Database,
  id: string,
  around: number,
  limit: number,
): Record<"before" | "after", OutlineRow[]> {
  const side = (comparison: string, order: string): OutlineRow[] =>
    db.all(
      `SELECT seq, id, conversation_id, user, started_at, ended_at, status, origin, stop_status, loop_count,
         input_tokens, output_tokens, files_edited, response_shape
       FROM exchanges WHERE conversation_id = ? AND seq ${comparison} ? ORDER BY seq ${order} LIMIT ?`,
      ...[id, Math.floor(around), limit],
    );
  return { before: side("<=", "DESC"), after: side(">", "ASC") };
}
