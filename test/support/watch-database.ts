/**
 * The same D1 database, with `around(queries, run)` wrapped about each call: to count, delay or fail it.
 * `queries` are `{ sql, values }`, and `run` resolves to their results.
 */
export function watchDatabase(db, around) {
  const statement = (sql, values = []) => ({
    sql,
    values,
    bind: (...bound) => statement(sql, bound),
    all: async () => (await around([{ sql, values }], async () => [await real({ sql, values }).all()]))[0],
    run: () => statement(sql, values).all(),
  });
  const real = ({ sql, values }) => db.prepare(sql).bind(...values);
  return { prepare: statement, batch: (statements) => around(statements, () => db.batch(statements.map(real))) };
}

/** The same database, adding what it does to `meter`. */
export function meterDatabase(db, meter) {
  return watchDatabase(db, async (queries, run) => {
    const results = await run();
    meter.queries += queries.length;
    for (const { meta } of results) {
      meter.rowsRead += meta.rows_read;
      meter.rowsWritten += meta.rows_written;
    }
    return results;
  });
}
