type Gathered = { finish(): void };

/** An object's SQLite, as the directory and the volumes use it. */
export class Database {
  readonly #storage: DurableObjectStorage;
  /** Null outside a transaction. */
  #gathered: Map<unknown, Gathered> | null = null;

  /** `migrations` only ever grows. An object runs those that it lacks as it starts. */
  constructor(storage: DurableObjectStorage, migrations: readonly string[]) {
    this.#storage = storage;
    const applied = storage.kv.get<number>("migrations") ?? 0;
    if (applied >= migrations.length) return;
    this.transaction(() => {
      for (const migration of migrations.slice(applied)) storage.sql.exec(migration);
      storage.kv.put("migrations", migrations.length);
    });
  }

  get bytes(): number {
    return this.#storage.sql.databaseSize;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#storage.sql.exec(sql, ...values).toArray() as Row[];
  }

  first<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** The first value of each row. */
  column<Value>(sql: string, ...values: unknown[]): Value[] {
    return [...this.#storage.sql.exec(sql, ...values).raw()].map(([value]) => value as Value);
  }

  run(sql: string, ...values: unknown[]): void {
    this.all(sql, ...values);
  }

  transaction<Result>(work: () => Result): Result {
    const gathered = new Map<unknown, Gathered>();
    this.#gathered = gathered;
    try {
      return this.#storage.transactionSync(() => {
        const result = work();
        for (const writes of gathered.values()) writes.finish();
        return result;
      });
    } finally {
      this.#gathered = null;
    }
  }

  /** The running transaction's one instance of a class that saves up its writes for the end. */
  gather<Writes extends Gathered>(kind: new (db: Database) => Writes): Writes {
    if (!this.#gathered) throw new Error("Writes can be gathered only in a transaction");
    if (!this.#gathered.has(kind)) this.#gathered.set(kind, new kind(this));
    return this.#gathered.get(kind) as Writes;
  }

  /**
   * Even an erasure must write a little, so some room is set aside for when the object is full. Every ordinary write
   * calls this first, and so cannot take that room once it has been given up.
   */
  keepReserve(): void {
    if (!this.first("SELECT 1 FROM reserve")) this.run("INSERT INTO reserve VALUES (zeroblob(?))", RESERVE_BYTES);
  }

  releaseReserve(): void {
    this.run("DELETE FROM reserve");
  }
}

const RESERVE_BYTES = 64 * 1024;

export const RESERVE_TABLE = "CREATE TABLE reserve (room BLOB NOT NULL) STRICT;";

export function isFullError(error: unknown): boolean {
  return error instanceof Error && error.message.includes("SQLITE_FULL");
}

/** Joins the conditions whose value is given. Each has one `?`. */
export function whereAll(conditions: Record<string, unknown>): { sql: string; values: unknown[] } {
  const given = Object.entries(conditions).filter(([, value]) => value !== undefined);
  return { sql: given.map(([sql]) => sql).join(" AND ") || "1", values: given.map(([, value]) => value) };
}

/** Each is one level of an expression, and an object's SQLite allows 100. */
const MOST_REPLACEMENTS = 80;

/**
 * A condition for `whereAll`: the column has this name, in any case. SQLite's NOCASE knows only A to Z, so the name's
 * other capitals are replaced first, on both sides.
 */
export function equalsInAnyCase(column: string, name: string | undefined): Record<string, string> {
  if (name === undefined) return {};
  const capitals = new Set(`${name}${name.toUpperCase()}`.match(/(?![A-Z])\p{Lu}/gu));
  const literal = (text: string): string => `char(${Array.from(text, (letter) => letter.codePointAt(0))})`;
  let [sql, value] = [column, name];
  for (const capital of [...capitals].slice(0, MOST_REPLACEMENTS)) {
    sql = `replace(${sql}, ${literal(capital)}, ${literal(capital.toLowerCase())})`;
    value = value.replaceAll(capital, capital.toLowerCase());
  }
  return { [`${sql} = ? COLLATE NOCASE`]: value };
}
