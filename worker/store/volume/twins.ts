// A volume's part in joining twins: see worker/core/twins/.
import { isSameTurn } from "../../core/merge/merge.ts";
import { hooksPartOf } from "../../core/merge/reading.ts";
import { hasText, idOfTurn, type Turn } from "../../core/merge/turn.ts";
import { isHiddenId } from "../../core/twins/hidden-id.ts";
import { keysOf, type Twin, twinOf } from "../../core/twins/sketch.ts";
import type { Database } from "../sqlite.ts";
import { readTurn } from "./rows.ts";
import { removeRow, writeTurn } from "./write-row.ts";

/** Of more equal turns than this, only the latest are compared. */
const MOST_CANDIDATES = 1000;

/** Asks for the rows with these ids, and for those whose sketch of one side has any of these keys. */
export type Probe = {
  conversationId: string;
  agent: string;
  ids: string[];
  historyIds: string[];
  side: "hooks" | "history";
  keys: string[];
};

export function findTwins(db: Database, probe: Probe): Twin[] {
  const { conversationId, agent, ids, historyIds, side } = probe;
  const rows = db.all<{ twin: string | null; isAsked: number }>(
    `SELECT twin, id IN (SELECT value FROM json_each(?3)) OR history_id IN (SELECT value FROM json_each(?4))
       OR (?6 AND instr(history_id, '@hidden-')) AS isAsked
     FROM exchanges INDEXED BY exchanges_by_conversation
     WHERE conversation_id = ?1 AND agent = ?2 AND (pairing IS NULL OR pairing IN (?5, 'guessed') OR isAsked)
     ORDER BY seq DESC`,
    ...[
      conversationId,
      agent,
      JSON.stringify(ids),
      JSON.stringify(historyIds),
      side,
      Number(historyIds.some(isHiddenId)),
    ],
  );
  if (rows.some(({ twin }) => twin === null)) {
    sketchConversation(db, conversationId, agent);
    return findTwins(db, probe);
  }
  const keys = new Set(probe.keys);
  let room = MOST_CANDIDATES;
  return rows.flatMap((row) => {
    const twin: Twin = JSON.parse(row.twin ?? "");
    const sketch = twin[side];
    return row.isAsked || (sketch && keysOf(sketch).some((key) => keys.has(key)) && room-- > 0) ? twin : [];
  });
}

/** Takes the reading out of a row, now that it is stored elsewhere. A row that has changed since is left as it is. */
export function releaseReading(db: Database, asRead: Turn): void {
  const stored = readTurn(db, idOfTurn(asRead));
  if (!stored || stored.turn.reading?.id !== asRead.reading?.id) return;
  const rest = hooksPartOf(stored.turn);
  if (hasText(rest)) writeTurn(db, rest, stored);
  else if (isSameTurn(stored.turn, asRead)) removeRow(db, stored.row);
}

/** Release 0.2.0 kept no sketches. */
export function sketchConversation(db: Database, conversationId: string, agent: string): void {
  const sql = "SELECT id FROM exchanges WHERE conversation_id = ? AND agent = ? AND twin IS NULL";
  for (const id of db.column<string>(sql, conversationId, agent)) {
    const stored = readTurn(db, id);
    const twin = stored && twinOf(stored.turn);
    if (twin)
      db.run(
        "UPDATE exchanges SET pairing = ?, history_id = ?, twin = ? WHERE id = ?",
        twin.pairing,
        twin.historyId,
        JSON.stringify(twin),
        id,
      );
  }
}
