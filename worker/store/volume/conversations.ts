// A volume's part of each conversation. With a user or a view, that is only the turns which those allow.
import type { Sums } from "../../../schema/api/totals.ts";
import type { Cost } from "../../../schema/cost.ts";
import { headCharacters } from "../../../schema/measure.ts";
import { addSums } from "../../../schema/sums.ts";
import { DAY } from "../../../schema/time.ts";
import { TOKENS } from "../../core/costs/charges.ts";
import type { Prices } from "../../core/costs/prices.ts";
import type { TurnOutline } from "../../core/loops/find.ts";
import type { View } from "../../core/view.ts";
import { type Database, whereAll } from "../sqlite.ts";
import { inflate } from "./compression.ts";
import { ALIKE, type Alike, chargesIn, SUM_OF_ALIKE } from "./counting.ts";
import { type Wanted, whereWanted } from "./list-conversations.ts";
import type { Row } from "./tables.ts";
import { rowsInView } from "./view.ts";

const TITLE_CHARACTERS = 120;
/** Enough of a deflated text to hold a title. */
const TITLE_BYTES = 2048;

export type ConversationPart = Pick<Row, "user" | "agent" | "project" | "started_at"> & {
  id: string;
  title: string;
  sums: Sums;
  first_seq: number;
  /**
   * When the server received `user`'s first write. Whoever wrote first gives the conversation its user, title, agent, project
   * and repository, so that nobody takes it over with a backdated turn. It is 0 for imports, where the earliest turn counts.
   */
  joined_at: number;
  last_seq: number;
  /** The row that the title is from, or null if the user gave no prompt here. */
  title_seq: number | null;
  /** The latest wanted row, if there is one. */
  wanted_seq: number | null;
  repo: string | null;
};

export function countInConversation(db: Database, row: Omit<Row, "ledger">, sign: 1 | -1, arrivedAt = 0): void {
  if (row.conversation_id === null) return;
  const key = [row.conversation_id, row.user ?? ""];
  if (sign > 0) {
    const sql =
      "INSERT INTO conversations VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET last_seq = excluded.last_seq WHERE excluded.last_seq > last_seq";
    db.run(sql, ...key, row.seq, arrivedAt);
    return;
  }
  const sql =
    "SELECT seq FROM exchanges WHERE conversation_id = ? AND coalesce(user, '') = ? ORDER BY seq DESC LIMIT 1";
  const [last] = db.column<number>(sql, ...key);
  if (last === undefined) db.run("DELETE FROM conversations WHERE id = ? AND user = ?", ...key);
  else db.run("UPDATE conversations SET last_seq = ?3 WHERE id = ?1 AND user = ?2 AND last_seq <> ?3", ...key, last);
}

export function readPart(db: Database, id: string, wanted: Wanted, prices: Prices): ConversationPart | undefined {
  const own = whereAll({ ...rowsInView(db, id, wanted.view), "user = ?": wanted.user });
  const one = <Found>(columns: string, condition = "1", order = "ASC", values: unknown[] = []): Found | undefined =>
    db.first(
      `SELECT ${columns} FROM exchanges WHERE ${own.sql} AND ${condition} ORDER BY seq ${order} LIMIT 1`,
      ...own.values,
      ...values,
    );
  const [first, ...later] = db.all<{ user: string; joined_at: number }>(
    `SELECT user, joined_at FROM conversations
     WHERE id = ? AND EXISTS (SELECT 1 FROM exchanges WHERE ${own.sql} AND coalesce(user, '') = conversations.user)
     ORDER BY joined_at`,
    ...[id, ...own.values],
  );
  const earliest = one<Pick<Row, "seq" | "started_at">>("seq, started_at");
  if (!first || !earliest) return undefined;
  const firstUsers = [first, ...later].flatMap(({ user, joined_at }) => (joined_at === first.joined_at ? user : []));
  const ofFirst = <Found>(columns: string, condition = "1"): Found | undefined =>
    one(columns, `${condition} AND coalesce(user, '') IN (SELECT value FROM json_each(?))`, "ASC", [
      JSON.stringify(firstUsers),
    ]);
  const opening = ofFirst<Pick<Row, "user" | "agent" | "project" | "response">>("user, agent, project, response");
  if (!opening) return undefined;
  const titling = ofFirst<Pick<Row, "seq" | "origin"> & { text: number }>(
    "seq, origin, coalesce(prompt, response) AS text",
    "origin IN ('user', 'plan')",
  );
  const isWanted = whereWanted(wanted);
  const alike = db.all<Alike & Pick<Row, "seq"> & { day: number }>(
    `SELECT started_at / ${DAY} AS day, max(seq) AS seq, ${SUM_OF_ALIKE} FROM exchanges WHERE ${own.sql}
     GROUP BY day, ${ALIKE}`,
    ...own.values,
  );
  const { response, ...names } = opening;
  return {
    ...{
      id,
      ...names,
      started_at: earliest.started_at,
      first_seq: earliest.seq,
      joined_at: first.joined_at,
      title: titleOf(db, titling?.text ?? response, titling?.origin === "plan"),
      title_seq: titling?.seq ?? null,
    },
    repo: ofFirst<Pick<Row, "repo">>("repo", "repo IS NOT NULL")?.repo ?? null,
    last_seq: alike.reduce((last, { seq }) => Math.max(last, seq), 0),
    wanted_seq: one<Pick<Row, "seq">>("seq", isWanted.sql, "DESC", isWanted.values)?.seq ?? null,
    sums: addSums(alike.flatMap((row) => chargesIn(row).map((charge) => prices.sumsOf(charge, row.day * DAY)))),
  };
}

export function countBefore(db: Database, id: string, view: View | undefined, seq: number): number {
  const where = whereAll({ ...rowsInView(db, id, view), "seq < ?": Math.ceil(seq) });
  return db.column<number>(`SELECT count(*) FROM exchanges WHERE ${where.sql}`, ...where.values)[0] ?? 0;
}

export type OutlineRow = TurnOutline & Pick<Row, "seq">;

/** Up to `limit` of a conversation's turns on each side of a row number. One at that number counts as before it. */
export function readOutlines(
  db: Database,
  id: string,
  around: number,
  limit: number,
  prices: Prices,
  view: View | undefined,
): Record<"before" | "after", OutlineRow[]> {
  const where = whereAll(rowsInView(db, id, view));
  const side = (comparison: string, order: string): OutlineRow[] =>
    db
      .all<Omit<OutlineRow, keyof Cost> & Alike>(
        `SELECT seq, id, conversation_id, user, started_at, ended_at, status, origin, stop_status, loop_count,
           files_edited, response_shape, prompt_digest, iterations, agent, ${ALIKE}, ${TOKENS}
         FROM exchanges WHERE ${where.sql} AND seq ${comparison} ? ORDER BY seq ${order} LIMIT ?`,
        ...[...where.values, Math.floor(around), limit],
      )
      .map((row) => ({ ...row, ...prices.costOf(chargesIn(row), row.started_at) }));
  return { before: side("<=", "DESC"), after: side(">", "ASC") };
}

function titleOf(db: Database, textId: number | null, isPlan: boolean): string {
  const [head] = db.column<ArrayBuffer>(`SELECT substr(deflated, 1, ${TITLE_BYTES}) FROM texts WHERE id = ?`, textId);
  const text = head ? inflate(head) : "";
  const heading = isPlan ? /^ {0,3}#{1,6}[ \t]+(\S.*)/m.exec(text)?.[1]?.trimEnd().replace(/ #+$/, "") : undefined;
  const start = headCharacters(heading ?? text, 4 * TITLE_CHARACTERS);
  return headCharacters(start.replace(/\s+/g, " ").trim(), TITLE_CHARACTERS);
}
