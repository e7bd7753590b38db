import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_splitSqlQuery } from "wrangler";

/** An error in the API's own terms. */
export class Refusal extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** workerd has none, and throws. test/worker/store checks which objects each is given. */
const withoutJurisdictions = (script) => script.replace(/\.jurisdiction\(\w+\)/, "");

/** What a Cloudflare account holds. Uploaded Workers really run, in workerd, on databases that really ran the SQL. */
export class Account {
  databases = [];
  workers = new Map();
  #runtime;
  #runningAs;

  constructor(folder) {
    this.folder = folder;
  }

  createDatabase(name) {
    if (this.databases.some((database) => database.name === name)) {
      throw new Refusal(400, 7502, "A database with that name already exists");
    }
    this.databases.push({ uuid: randomUUID(), name, version: "production" });
    return this.databases.at(-1);
  }

  database(idOrName) {
    const found = this.databases.find(({ uuid, name }) => idOrName === uuid || idOrName === name);
    if (!found) throw new Refusal(404, 7404, "The database could not be found");
    return found;
  }

  async query(idOrName, sql, ...values) {
    const database = await (await this.#run()).getD1Database(this.database(idOrName).uuid, "databases");
    return database.batch(unstable_splitSqlQuery(sql).map((statement) => database.prepare(statement).bind(...values)));
  }

  worker(name) {
    if (!this.workers.has(name)) throw new Refusal(404, 10007, "This Worker does not exist on your account.");
    return this.workers.get(name);
  }

  /** An upload replaces every binding, but for the kinds in `keep_bindings` and those of type `inherit`. */
  upload(name, metadata, modules) {
    const before = this.workers.get(name);
    const given = metadata.bindings.map((binding) => {
      if (binding.type === "d1") this.database(binding.database_id);
      if (binding.type !== "inherit") return binding;
      const inherited = before?.bindings.find((old) => old.name === binding.name);
      if (!inherited) throw new Refusal(400, 10057, `inherit binding '${binding.name}' is invalid`);
      return inherited;
    });
    const kept = (before?.bindings ?? []).filter(
      (old) => metadata.keep_bindings?.includes(old.type) && !given.some((binding) => binding.name === old.name),
    );
    const bindings = [...given, ...kept];
    this.workers.set(name, { ...before, metadata, modules, bindings, version: randomUUID(), source: "wrangler" });
    return this.worker(name);
  }

  changeSecrets(name, secrets) {
    const worker = this.worker(name);
    const taken = worker.bindings.find((binding) => binding.name in secrets && binding.type !== "secret_text");
    if (taken) throw new Refusal(400, 10053, `Binding name '${taken.name}' already in use.`);
    const others = worker.bindings.filter((binding) => !(binding.name in secrets));
    Object.assign(worker, { bindings: [...others, ...Object.values(secrets).filter(Boolean)], version: randomUUID() });
  }

  /** A Worker's variables and secrets, with their values. */
  variables(name) {
    const texts = this.worker(name).bindings.filter((binding) => "text" in binding);
    return Object.fromEntries(texts.map((binding) => [binding.name, binding.text]));
  }

  async workerUrl(name) {
    return (await (await this.#run()).unsafeGetDirectURL(name)).origin;
  }

  async close() {
    await this.#runtime?.dispose();
  }

  /** The runtime, started again if anything has changed. */
  async #run() {
    const d1Databases = this.databases.map(({ uuid }) => uuid);
    const workers = [
      { name: "databases", modules: true, script: "export default {}", compatibilityDate: "2026-01-01", d1Databases },
      ...[...this.workers].filter(([, worker]) => worker.modules).map(([name]) => this.#workerOptions(name)),
    ];
    if (this.#runningAs !== JSON.stringify(workers)) {
      await this.close();
      const shared = { host: "127.0.0.1", cf: false, resourcePersistencePath: this.folder };
      this.#runtime = new Miniflare(convertV4MiniflareOptions({ ...shared, workers }));
      this.#runningAs = JSON.stringify(workers);
    }
    return this.#runtime;
  }

  #workerOptions(name) {
    const { metadata, modules, bindings } = this.worker(name);
    const ofType = (type, read) =>
      Object.fromEntries(bindings.filter((binding) => binding.type === type).map((one) => [one.name, read(one)]));
    return {
      name,
      compatibilityDate: metadata.compatibility_date,
      compatibilityFlags: metadata.compatibility_flags,
      modulesRoot: this.folder,
      modules: [
        {
          type: "ESModule",
          path: join(this.folder, "main.js"),
          contents: withoutJurisdictions(modules[metadata.main_module]),
        },
      ],
      bindings: this.variables(name),
      d1Databases: ofType("d1", ({ database_id }) => database_id),
      durableObjects: ofType("durable_object_namespace", ({ class_name }) => ({
        className: class_name,
        useSQLite: metadata.exports[class_name].storage === "sqlite",
      })),
      unsafeDirectSockets: [{ host: "127.0.0.1" }],
    };
  }
}
