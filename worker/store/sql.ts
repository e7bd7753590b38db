const MAX_PARAMETERS = 100;

/** A `WHERE` clause with its bound values. */
export type Where = { sql: string; values: unknown[] };

/** Joins the conditions whose value is given. Each has one `?`. */
export function whereAll(conditions: Record<string, unknown>): Where {
  const given = Object.entries(conditions).filter(([, value]) => value !== undefined);
  return { sql: given.map(([sql]) => sql).join(" AND ") || "1", values: given.map(([, value]) => value) };
}

/**
 * As few statements as D1's limit on parameters allows for these rows, since the free plan allows a request 50.
 * `sqlWith` is given a `VALUES` list of placeholders.
 */
export function forRows(db: D1Database, rows: unknown[][], sqlWith: (values: string) => string): D1PreparedStatement[] {
  const width = rows[0]?.length ?? 1;
  const perStatement = Math.floor(MAX_PARAMETERS / width);
  const placeholders = `(${Array(width).fill("?").join(", ")})`;
  return Array.from({ length: Math.ceil(rows.length / perStatement) }, (_, index) => {
    const chunk = rows.slice(index * perStatement, (index + 1) * perStatement);
    return db.prepare(sqlWith(`VALUES ${chunk.map(() => placeholders).join(", ")}`)).bind(...chunk.flat());
  });
}

export async function rowsOf<Row>(db: D1Database, sql: string, ...values: unknown[]): Promise<Row[]> {
  const statement = db.prepare(sql).bind(...values);
  return (await statement.all<Row>()).results;
}
