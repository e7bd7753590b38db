// The database also has tables of credentials. Only `session`, `message` and `part` are read, and never a thought or a
// tool's output. It is in WAL mode, so reading does not hold up OpenCode's writes.
import type { JsonObject } from "../../../schema/decode.ts";
import { withDatabase } from "../kit/sqlite.ts";
import { asCount, asLabel, asObject, asText, parseJson } from "../kit/values.ts";
import type { Messages, Session } from "./reader.ts";

export type DatabaseSession = Session & { database: string };

/**
 * The sessions without a parent, or the one that is named, and all below each. A message is updated when its last part
 * is done.
 */
const sessionsSql = (roots: string): string => `
  WITH RECURSIVE family (id, root) AS (
    SELECT id, id FROM session WHERE ${roots}
    UNION SELECT session.id, root FROM session JOIN family ON session.parent_id = family.id)
  SELECT session.id, root, directory, version, session.time_created AS created,
    count(*) AS messages, max(message.time_updated) AS updated, sum(octet_length(message.data)) AS bytes
  FROM family JOIN session USING (id) JOIN message ON message.session_id = session.id
  GROUP BY session.id ORDER BY created, session.id`;
const ALL_ROOTS = "parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)";

/** A prompt's `summary` holds the diffs of its turn. */
const MESSAGES = `
  SELECT id, CASE WHEN json_valid(data) THEN json_remove(data, '$.summary.diffs') END AS data
  FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id`;
const PARTS = `
  SELECT id, json_remove(data, '$.state.output', '$.state.attachments', '$.url') AS data FROM part
  WHERE message_id = ? AND CASE WHEN json_valid(data) THEN data ->> '$.type' END IN ('text', 'tool', 'file', 'subtask', 'compaction')
  ORDER BY id`;

export function sessionsInDatabase(database: string, conversationId?: string): DatabaseSession[] {
  const rows = withDatabase(database, (opened) =>
    conversationId === undefined
      ? opened.prepare(sessionsSql(ALL_ROOTS)).all()
      : opened.prepare(sessionsSql("id = ?")).all(conversationId),
  );
  return rows.map((row) => {
    const [id, root, modifiedAt] = [asText(row.id), asText(row.root), Number(row.updated) || 0];
    return {
      name: `${database}#${id}`,
      database,
      id,
      conversationId: root,
      isSubagent: id !== root,
      directory: asText(row.directory),
      version: asLabel(row.version),
      bytes: asCount(row.bytes),
      stamp: `${row.messages} ${row.bytes} ${modifiedAt}`,
      createdAt: Number(row.created) || 0,
      modifiedAt,
    };
  });
}

export function withMessages<Result>(
  { database, id }: DatabaseSession,
  from: number,
  work: (messages: Messages) => Result,
): Result {
  const objectOf = (row: JsonObject): JsonObject => ({ ...asObject(parseJson(asText(row.data))), id: row.id });
  return withDatabase(database, (opened) => {
    const parts = opened.prepare(PARTS);
    const list = opened.prepare(MESSAGES).all(id, from).map(objectOf);
    return work({ list, partsOf: (message) => parts.all(message).map(objectOf) });
  });
}
