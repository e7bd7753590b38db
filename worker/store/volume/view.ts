// A reader's view, as a volume's queries apply it.
import type { ShareChoices } from "../../../schema/api/share.ts";
import { isInView, type View, type Viewed, viewExpression } from "../../core/view.ts";
import type { Walk } from "../position.ts";
import type { Database } from "../sqlite.ts";

const CHOICE_EXCHANGES = 5000;
/** Looking up one share's term in the index takes about as long as reading and checking so many rows. */
const ROWS_A_SHARE = 12;

/** A cache, since one request can ask the index many times. */
const expressions = new WeakMap<View, string>();

export function viewTerms(view: View | undefined): string[] {
  if (!view) return [];
  const expression = expressions.get(view) ?? viewExpression(view);
  expressions.set(view, expression);
  return [expression];
}

/**
 * The first rows of a walk that are in a view. Each share is a term that the index must look up before it gives any row. So
 * rows are first read without the view and checked, for about as long as that would take, which is enough for most pages.
 */
export function walkView<Row extends Viewed & { seq: number }>(
  view: View | undefined,
  { range, order, limit }: Walk,
  read: (terms: string[], walk: Walk) => Row[],
): Row[] {
  const shares = [...(view?.conversations.values() ?? []), ...(view?.repos.values() ?? [])];
  let budget = ROWS_A_SHARE * shares.reduce((sum, { size }) => sum + size, 0);
  const found: Row[] = [];
  let rest = range;
  for (let size = Math.min(budget, 8 * limit); size > 0; size = Math.min(budget, 2 * size)) {
    const rows = read([], { range: rest, order, limit: size });
    found.push(...rows.filter((row) => isInView(view, row)));
    const last = rows[size - 1];
    if (!last || found.length >= limit) return found.slice(0, limit);
    rest = order === "asc" ? { ...rest, from: last.seq + 1 } : { ...rest, to: last.seq - 1 };
    budget -= size;
  }
  return [...found, ...read(viewTerms(view), { range: rest, order, limit: limit - found.length })];
}

/** The conditions, for `whereAll`, that a conversation's rows in the view meet. Such rows have few users and repositories. */
export function rowsInView(
  db: Database,
  conversationId: string,
  view: View | undefined,
): Record<string, string | undefined> {
  const sql = `SELECT DISTINCT user, conversation_id, repo, json_array(user, repo) AS pair
    FROM exchanges WHERE conversation_id = ?`;
  const kinds = view ? db.all<Viewed & { pair: string }>(sql, conversationId) : [];
  const shown = kinds.filter((kind) => isInView(view, kind)).map(({ pair }) => pair);
  return {
    "conversation_id = ?": conversationId,
    "json_array(user, repo) || '' IN (SELECT value FROM json_each(?))":
      shown.length < kinds.length ? JSON.stringify(shown) : undefined,
  };
}

export function readChoices(db: Database, view: View): Record<keyof ShareChoices, string | null>[] {
  return db.all(
    `SELECT DISTINCT user, project, repo, model, agent FROM exchanges
     WHERE seq IN (SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?)`,
    ...[...viewTerms(view), CHOICE_EXCHANGES],
  );
}
