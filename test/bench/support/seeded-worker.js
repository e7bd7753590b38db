// turnlog's real bundle, whose first volume can be filled with rows that have no text. Importing a million takes 40 minutes.
import turnlog, * as objects from "../../../dist/worker.js";

export * from "../../../dist/worker.js";

let latest = null;

export class Volume extends objects.Volume {
  constructor(ctx, env) {
    super(ctx, env);
    latest = ctx.id.toString();
  }

  /** Copies the oldest row, with the people, projects and models of `importHistory`, and leaves all uncounted. */
  seed({ size, people, gapMs }) {
    const { sql } = this.ctx.storage;
    const own = {
      seq: "(started_at + n * ?3) * 1024 + 1",
      id: "printf('%032x', n)",
      started_at: "started_at + n * ?3",
      user: "printf('dev-%d@example.com', n / 6 % ?2)",
      model: "printf('model-%d', abs(random() % 4))",
      project: "printf('project-%d', (n / 6 % ?2 + abs(random() % 2)) % 8)",
    };
    const names = sql.exec("SELECT * FROM exchanges LIMIT 0").columnNames;
    sql.exec(
      `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1),
         oldest AS MATERIALIZED (SELECT * FROM exchanges ORDER BY seq LIMIT 1)
       INSERT INTO exchanges SELECT ${names.map((name) => own[name] ?? name)} FROM numbers, oldest`,
      ...[size, people, gapMs],
    );
    sql.exec("DELETE FROM totals; UPDATE totals_mark SET seq = 0");
  }

  /** What release 0.2.0 ran for totals by user, when it had only those by the hour. */
  sumHours({ sinceHour }) {
    const counters = ["input", "uncached", "output", "cache_read", "cache_write", "cache_write_1h"];
    const sums = ["exchanges", "with_usage", ...counters.map((name) => `${name}_tokens`)].map(
      (name) => `total(${name})`,
    );
    const query = `SELECT user, model, ${sums} FROM totals WHERE grain = 'hour' AND hour >= ? GROUP BY user, model`;
    return this.ctx.storage.sql.exec(query, sinceHour).toArray().length;
  }
}

export default {
  async fetch(request, env, ctx) {
    const [, method] = new URL(request.url).pathname.split("/volume/");
    if (!method) return turnlog.fetch(request, env, ctx);
    const volume = env.VOLUMES.get(env.VOLUMES.idFromString(latest));
    return Response.json({ result: await volume[method]((await request.json()).given) });
  },
};
