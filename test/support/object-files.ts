import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { deserialize } from "node:v8";

/** The stored values of each object of a class that has any, read from the files of a server that is not running. */
export function readObjects(stateDir, className) {
  const folder = join(stateDir, "data/do", `turnlog-${className}`);
  const files = readdirSync(folder).filter((name) => /^[0-9a-f]{64}\.sqlite$/.test(name));
  return files.flatMap((name) => {
    const database = new DatabaseSync(join(folder, name));
    const hasValues = database.prepare("SELECT 1 FROM sqlite_master WHERE name = '_cf_KV'").get();
    const rows = hasValues ? database.prepare("SELECT key, value FROM _cf_KV").all() : [];
    database.close();
    return rows.length === 0 ? [] : [Object.fromEntries(rows.map(({ key, value }) => [key, deserialize(value)]))];
  });
}
