import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { serveHttp } from "../../cli/support/http-server.ts";
import { filesUnder, start } from "../../cli/support/run.ts";
import { Client } from "../../support/client.ts";
import { CLI, removeDir, scratchDir } from "../../support/server.ts";
import { Account } from "./cloudflare-account.ts";
import { API_TOKEN, cloudflareApi } from "./cloudflare-api.ts";

/** A stand-in for Cloudflare on loopback, and an operator's machine that can reach nothing else. */
export class Cloudflare {
  root = scratchDir();
  machine = join(this.root, "operator's machine");
  account = new Account(join(this.root, "account"));
  /** The latest deploy's requests, as "METHOD path". */
  requests = [];
  #journal = join(this.root, "journal");
  #unknownRoutes = [];
  #intercept;

  static async start() {
    const cloudflare = new Cloudflare();
    await cloudflare.#listen();
    return cloudflare;
  }

  async #listen() {
    mkdirSync(join(this.machine, "tmp"), { recursive: true });
    const api = cloudflareApi(this.account, (route) => this.#unknownRoutes.push(route));
    this.server = await serveHttp((request) => {
      const route = `${request.method} ${new URL(request.url).pathname}`;
      const proceed = () => api.fetch(request);
      this.requests.push(route);
      return this.#intercept ? this.#intercept(route, proceed) : proceed();
    });
  }

  /** `intercept` is given each request's route and a function that answers it as usual. */
  async deploy(args = [], { env = {}, command = [process.execPath, CLI, "deploy"], cwd, intercept } = {}) {
    writeFileSync(this.#journal, "");
    this.requests = [];
    this.#intercept = intercept;
    const machineEnv = {
      HOME: this.machine,
      TMPDIR: join(this.machine, "tmp"),
      NODE_OPTIONS: `--import=${new URL("loopback-only.mjs", import.meta.url)}`,
      STAND_IN_URL: this.server.url,
      STAND_IN_JOURNAL: this.#journal,
      CLOUDFLARE_API_BASE_URL: `${this.server.url}/client/v4`,
      CLOUDFLARE_API_TOKEN: API_TOKEN,
    };
    this.running = start([...command, ...args], { cwd: cwd ?? this.machine, env: { ...machineEnv, ...env } });
    const run = await this.running.ended;
    this.#intercept = undefined;
    const journal = readFileSync(this.#journal, "utf8").trim().split("\n").map(JSON.parse);
    expect(journal.filter((entry) => entry.stray)).toEqual([]);
    expect(this.#unknownRoutes).toEqual([]);
    const adminToken = /admin token, shown this once.*\n\s*(\S+)/.exec(run.stdout)?.[1];
    return { ...run, adminToken, commandLines: journal.map((entry) => entry.argv.join(" ")).join("\n") };
  }

  /** The latest deploy's requests that could change the account. */
  changes() {
    return this.requests.filter((route) => !route.startsWith("GET"));
  }

  /** All the text in all the files of the operator's home and temporary folder. */
  machineText() {
    return filesUnder(this.machine)
      .map((path) => readFileSync(path, "utf8"))
      .join("\n");
  }

  async client(token, name = "turnlog") {
    return new Client(await this.account.workerUrl(name), token);
  }

  async stop() {
    await this.running?.signalGroup("SIGKILL");
    await this.server.close();
    await this.account.close();
    removeDir(this.root);
  }
}
