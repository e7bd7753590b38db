import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { onExit } from "../on-exit.ts";

/** No banner with its update check, no telemetry, no offer to install things, and no log file in the user's home. */
const QUIET_WRANGLER = {
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  WRANGLER_WRITE_LOGS: "false",
  // At any other level, the JSON that it prints is missing or mixed with other lines.
  WRANGLER_LOG: "log",
};

/** turnlog's secrets are not wrangler's to see, and the other two would choose another Worker. */
const WITHHELD_VARIABLES = /^(TURNLOG_.*|CLOUDFLARE_ENV|WRANGLER_CI_OVERRIDE_NAME)$/;

/** Runs the real wrangler in a temporary folder, since it writes beside its configuration. No secret goes there. */
export class Wrangler {
  readonly folder = mkdtempSync(join(tmpdir(), "turnlog-deploy-"));
  readonly #configPath = join(this.folder, "wrangler.json");
  readonly #recordPath = join(this.folder, "record.ndjson");
  readonly #stopper = new AbortController();

  constructor() {
    onExit(() => {
      this.#stopper.abort();
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  configure(config: object): void {
    writeFileSync(this.#configPath, JSON.stringify(config));
  }

  /** Runs a command that asks nothing, and returns what it printed. `input` is the one way in for secrets. */
  async run(args: string[], input = ""): Promise<string> {
    const child = spawn(process.execPath, this.#commandLine(args), this.#spawnOptions());
    // If it ends before reading, its exit code tells more than the broken pipe.
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    if (code === 0) return stripVTControlCharacters(stdout);
    throw new Error(`wrangler ${args.join(" ")} failed:\n${stripVTControlCharacters(stderr || stdout).trim()}`);
  }

  /** Runs a command that may ask the operator something. Its output goes to stderr, with turnlog's own progress. */
  async runInTerminal(args: string[]): Promise<void> {
    const child = spawn(process.execPath, this.#commandLine(args), { ...this.#spawnOptions(), stdio: [0, 2, 2] });
    const [code] = await once(child, "close");
    if (code !== 0) throw new Error(`wrangler ${args.join(" ")} failed; its messages are above.`);
  }

  /** What the commands so far have written to wrangler's machine-readable record. */
  records(): unknown[] {
    const lines = existsSync(this.#recordPath) ? readFileSync(this.#recordPath, "utf8").split("\n") : [];
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  #commandLine(args: string[]): string[] {
    const manifest = createRequire(import.meta.url).resolve("wrangler/package.json");
    return [join(dirname(manifest), "bin/wrangler.js"), ...args];
  }

  #spawnOptions(): { cwd: string; env: NodeJS.ProcessEnv; signal: AbortSignal } {
    const inherited = Object.entries(process.env).filter(([name]) => !WITHHELD_VARIABLES.test(name));
    const paths = { WRANGLER_CACHE_DIR: join(this.folder, "cache"), WRANGLER_OUTPUT_FILE_PATH: this.#recordPath };
    const env = { ...Object.fromEntries(inherited), ...QUIET_WRANGLER, ...paths };
    return { cwd: this.folder, env, signal: this.#stopper.signal };
  }
}
