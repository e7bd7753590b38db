import type { ConversationSummary } from "../../schema/api/conversation.ts";
import type { StopStatus } from "../../schema/event.ts";
import { LIMITS } from "../../schema/limits.ts";
import { filesEdited } from "../core/merge/exchange.ts";
import { headCharacters, headItems } from "../core/text/measure.ts";
import { isoTime } from "../core/text/time.ts";
import { SEQS_PER_MS, startOfSeq } from "./row.ts";
import { rowsOf, whereAll } from "./sql.ts";

export type ConversationFilters = { user?: string | undefined; since?: number | undefined; until?: number | undefined };

/** What loops are found from: a turn without its texts. */
export type TurnOutline = {
  id: string;
  user: string | null;
  started_at: number;
  ended_at: number;
  status: string;
  stop_status: StopStatus | null;
  loop_count: number | null;
  input_tokens: number;
  output_tokens: number;
  files_edited: number;
  response_shape: string | null;
  bytes: number;
};

type SummaryRow = Omit<ConversationSummary, "started_at" | "last_started_at"> & {
  started_at: number;
  last_seq: number;
};

const TITLE_CHARACTERS = 120;

/** The latest active first. With a user, a conversation is that user's part of it. */
export async function listConversations(
  db: D1Database,
  { user, since, until }: ConversationFilters,
  { limit, after }: { limit: number; after?: number | undefined },
): Promise<{ conversations: ConversationSummary[]; next: number | null }> {
  const where = whereAll({
    "latest.user = ?": user,
    "latest.last_seq >= ?": since === undefined ? undefined : since * SEQS_PER_MS,
    "latest.last_seq < ?": Math.min(
      after ?? Number.MAX_SAFE_INTEGER,
      ((until ?? Number.POSITIVE_INFINITY) + 1) * SEQS_PER_MS,
    ),
  });
  const ofSameUser = (table: string): string => (user === undefined ? "" : `AND ${table}.user = latest.user`);
  const parts = `FROM conversations AS part WHERE part.id = latest.id ${ofSameUser("part")}`;
  const rows = await rowsOf<SummaryRow>(
    db,
    `SELECT latest.id, latest.last_seq, opening.user, opening.agent, opening.project, opening.started_at,
       substr(coalesce(opening.prompt, opening.response), 1, ${4 * TITLE_CHARACTERS}) AS title,
       (SELECT sum(exchanges) ${parts}) AS exchanges,
       (SELECT sum(input_tokens) ${parts}) AS input_tokens,
       (SELECT sum(output_tokens) ${parts}) AS output_tokens
     FROM conversations AS latest CROSS JOIN exchanges AS opening ON opening.seq =
       (SELECT seq FROM exchanges WHERE conversation_id = latest.id ${ofSameUser("exchanges")} ORDER BY seq LIMIT 1)
     WHERE ${where.sql} AND NOT EXISTS (SELECT 1 ${parts} AND +part.last_seq > latest.last_seq)
     ORDER BY latest.last_seq DESC LIMIT ?`,
    ...where.values,
    limit + 1,
  );
  const conversations = rows.slice(0, limit).map(({ id, title, last_seq, started_at, ...rest }) => ({
    id,
    title: headCharacters(title.replace(/\s+/g, " ").trim(), TITLE_CHARACTERS),
    ...rest,
    started_at: isoTime(started_at),
    last_started_at: isoTime(startOfSeq(last_seq)),
  }));
  return { conversations, next: rows.length > limit ? (rows[limit - 1]?.last_seq ?? null) : null };
}

/** A conversation's turns on both sides of a row number, oldest first. */
export async function readOutlines(
  db: D1Database,
  { conversationId, user, around }: { conversationId: string; user: string | undefined; around: number },
): Promise<TurnOutline[]> {
  const side = (comparison: string, order: string): string => `SELECT * FROM (
    SELECT seq, id, user, started_at, ended_at, status, stop_status, loop_count, input_tokens, output_tokens, files_edited,
      response_shape, bytes
    FROM exchanges WHERE conversation_id = ?1 AND seq ${comparison} ?2 ORDER BY seq ${order} LIMIT ${LIMITS.loopWindowTurns})`;
  return rowsOf(
    db,
    `SELECT * FROM (${side("<=", "DESC")} UNION ALL ${side(">", "ASC")}) WHERE ?3 IS NULL OR user = ?3
     ORDER BY started_at, loop_count, seq`,
    conversationId,
    around,
    user ?? null,
  );
}

/** Each turn's edited paths, for as many turns as one page's size allows. */
export async function readEditedFiles(db: D1Database, turns: readonly TurnOutline[]): Promise<Map<string, string[]>> {
  const editing = turns.filter((turn) => turn.files_edited > 0);
  const ids = headItems(editing, 4 * LIMITS.pageBytes, ({ bytes }) => bytes).map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const sql = "SELECT id, ledger -> 'details' AS details FROM exchanges WHERE id IN (SELECT value FROM json_each(?))";
  const rows = await rowsOf<{ id: string; details: string }>(db, sql, JSON.stringify(ids));
  return new Map(rows.map(({ id, details }) => [id, filesEdited({ details: JSON.parse(details) })]));
}
