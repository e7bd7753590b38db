// A reader's view, as a volume's queries apply it.
import type { ShareChoices } from "../../../schema/api/share.ts";
import { isInView, type View, type Viewed, viewExpression } from "../../core/view.ts";
import type { Database } from "../sqlite.ts";

const CHOICE_EXCHANGES = 5000;

/** One request can ask the index many times. */
const expressions = new WeakMap<View, string>();

export function viewTerms(view: View | undefined): string[] {
  if (!view) return [];
  const expression = expressions.get(view) ?? viewExpression(view);
  expressions.set(view, expression);
  return [expression];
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
