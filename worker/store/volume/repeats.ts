import { tableOf } from "../../../schema/agents/index.ts";
import { REPEAT_NEIGHBOURS, withoutRepeats } from "../../core/loops/repeats.ts";
import { idOfTurn, type Turn } from "../../core/merge/turn.ts";
import type { Database } from "../sqlite.ts";
import { readTurn } from "./rows.ts";
import type { Row } from "./tables.ts";
import { writeTurn } from "./write-row.ts";

type Neighbour = Pick<Row, "id" | "seq" | "prompt_digest" | "pairing">;

/** Cuts from a turn that was just written, and from those after it, the answers that they repeat. Returns the turn. */
export function cutRepeats(db: Database, turn: Turn, row: Omit<Row, "ledger">): Turn {
  if (tableOf(turn.agent)?.followUps !== "repeated_prompt" || row.origin === "subagent") return turn;
  const side = (comparison: string, order: string): Neighbour[] =>
    db.all(
      `SELECT id, seq, prompt_digest, pairing FROM exchanges
       WHERE conversation_id = ? AND seq ${comparison} ? AND user IS ? AND origin <> 'subagent' ORDER BY seq ${order} LIMIT ?`,
      ...[row.conversation_id, row.seq, row.user, REPEAT_NEIGHBOURS],
    );
  const rows = [...side("<", "DESC").reverse(), row, ...side(">", "ASC")];
  const mayRepeat = ({ seq, pairing, prompt_digest }: Neighbour, index: number): boolean =>
    seq >= row.seq &&
    pairing !== "history" &&
    rows.slice(0, index).some((other) => other.prompt_digest === prompt_digest);
  if (!rows.some(mayRepeat)) return turn;
  const stored = rows.flatMap(({ id }) => readTurn(db, id) ?? []);
  const cut = withoutRepeats(stored.map((one) => one.turn));
  for (const [index, one] of cut.entries()) if (one !== stored[index]?.turn) writeTurn(db, one, stored[index]);
  return cut.find((one) => idOfTurn(one) === row.id) ?? turn;
}
