import { spawn } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startLocalWorker } from "../../cli/server/serve/local-worker.ts";
import { Client } from "./client.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli.mjs");

export function scratchDir() {
  return mkdtempSync(join(tmpdir(), "turnlog-test-"));
}

export function removeDir(path) {
  rmSync(path, { recursive: true, force: true, maxRetries: 10 });
}

/** It is below the ports that the system gives to connections, one of which could take it while a server restarts. */
export async function freePort() {
  const port = randomInt(10_000, 20_000);
  return (await isListening(port)) ? freePort() : port;
}

/** The Worker in workerd, started from this process, for tests that are not about `turnlog serve`. Call `stop` when done. */
export async function startWorker(settings = {}, configPath = join(ROOT, "wrangler.toml"), stateDir = scratchDir()) {
  const [port, token] = [await freePort(), "admin-token-of-a-started-worker"];
  const worker = await startLocalWorker({
    configPath,
    port,
    stateDir,
    settings: { TURNLOG_ADMIN_TOKEN: token, ...settings },
  });
  const stop = () => worker.stop().then(() => removeDir(stateDir));
  return Object.assign(new Client(worker.url, token), { port, stateDir, stop, stopWorker: worker.stop });
}

/** A real `turnlog serve` in a process group of its own. Call `stop` when done. */
export class Server extends Client {
  static async start(settings = {}, { command = [process.execPath, CLI, "serve"], cwd = ROOT, stateDir } = {}) {
    const port = await freePort();
    const server = new Server(`http://127.0.0.1:${port}`, `admin-${randomUUID()}`);
    return Object.assign(server, { port, settings, command, cwd, stateDir: stateDir ?? scratchDir() }).up();
  }

  /** Starts it, or starts it again on the same port and data, and waits until `isUp`. */
  async up(isUp = () => this.log.includes("turnlog is running")) {
    const own = { PORT: String(this.port), TURNLOG_STATE_DIR: this.stateDir, TURNLOG_ADMIN_TOKEN: this.token };
    const [program, ...args] = this.command;
    const env = { ...process.env, ...own, ...this.settings };
    this.child = spawn(program, args, { cwd: this.cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.log = "";
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.on("data", (chunk) => {
        this.log += chunk;
      });
    }
    this.closed = once(this.child, "close");
    this.killGroup = () => {
      try {
        process.kill(-this.child.pid, "SIGKILL");
      } catch {}
    };
    process.once("exit", this.killGroup);
    while (!(await isUp())) {
      if (this.child.exitCode !== null) throw new Error(`the server did not start:\n${this.log}`);
      await sleep(50);
    }
    return this;
  }

  /** Ends it without warning, as a crash would, and keeps its data. */
  async kill() {
    if (!this.killGroup) return;
    this.killGroup();
    process.off("exit", this.killGroup);
    this.killGroup = null;
    await this.closed;
    while (await isListening(this.port)) await sleep(20);
  }

  async stop() {
    await this.kill();
    removeDir(this.stateDir);
  }
}

function isListening(port) {
  return new Promise((resolve) => {
    const probe = createServer().on("error", () => resolve(true));
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(false)));
  });
}
