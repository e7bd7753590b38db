// A search finds exchanges, and a delegation is a note that names no turn. So its words are searched as part of the turn
// that its user had last begun in that conversation when the subagent ended. Both must be in the same volume.
import { tableOf } from "../../../schema/agents/index.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { headItems } from "../../../schema/measure.ts";
import { subjectOf } from "../../core/erasures.ts";
import type { Database } from "../sqlite.ts";
import { readNote } from "./notes.ts";
import type { Row } from "./tables.ts";

const MOST_DELEGATIONS = 200;

/** One user's part of a conversation. */
type Part = Pick<Row, "agent" | "conversation_id" | "user">;
export type TurnRow = Part & Pick<Row, "seq" | "id" | "started_at" | "ended_at" | "repo" | "origin">;

/** False for most conversations: those of an agent that reports no delegations, and those without any note. */
export function mayHaveDelegations(db: Database, { agent, conversation_id }: Part): boolean {
  const roles = Object.values(tableOf(agent)?.events ?? {}).flat();
  if (conversation_id === null || !roles.includes("delegation")) return false;
  const sql = "SELECT 1 FROM notes INDEXED BY notes_by_conversation WHERE conversation_subject = ? LIMIT 1";
  return db.first(sql, subjectOf("conversation_id", conversation_id)) !== undefined;
}

/** The descriptions, tasks and summaries that are searched with this turn. */
export function readDelegatedText(db: Database, row: TurnRow): string | null {
  if (row.origin === "subagent" || !mayHaveDelegations(db, row)) return null;
  const next = findNeighbour(db, row, row.seq, "after");
  const beforeNext = (next?.started_at ?? Number.MAX_SAFE_INTEGER) - 1;
  // A delegation after the turn's end may be that of a turn in another repository, which a share of this one must not reveal.
  const takesLateOnes = row.repo === null;
  const keys = findDelegations(
    db,
    row,
    row.started_at,
    takesLateOnes ? beforeNext : Math.min(row.ended_at, beforeNext),
  );
  const texts = headItems(keys, LIMITS.halfBytes, ({ bytes }) => bytes).flatMap(({ id }) => {
    const note = readNote(db, id);
    return note?.type === "delegation" ? [note.description, note.task, note.summary] : [];
  });
  return texts.filter(Boolean).join("\n\n") || null;
}

/** The same user's nearest turn on one side of a row number. Subagents' turns do not count. */
export function findNeighbour(db: Database, part: Part, seq: number, side: "before" | "after"): TurnRow | undefined {
  const [comparison, order] = side === "before" ? ["<", "DESC"] : [">", "ASC"];
  return db.first(
    `SELECT seq, id, agent, conversation_id, user, started_at, ended_at, repo, origin FROM exchanges
     WHERE conversation_id = ? AND seq ${comparison} ? AND user IS ? AND origin <> 'subagent' ORDER BY seq ${order} LIMIT 1`,
    ...[part.conversation_id, seq, part.user],
  );
}

/** Both times are included. */
export function findDelegations(db: Database, part: Part, from: number, to: number): { id: string; bytes: number }[] {
  return db.all(
    `SELECT id, bytes FROM notes INDEXED BY notes_by_conversation
     WHERE conversation_subject = ? AND at BETWEEN ? AND ? AND user_subject IS ? AND type = 'delegation' ORDER BY at LIMIT ?`,
    ...[subjectOf("conversation_id", part.conversation_id ?? ""), from, to],
    ...[part.user && subjectOf("user", part.user), MOST_DELEGATIONS],
  );
}
