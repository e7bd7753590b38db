import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "jsonc-parser";
import { AGENTS } from "../../hook/agents/index.ts";
import { spoolFor } from "../../hook/spool/layout.ts";
import { isRunning } from "../../hook/system/disk/lock.mjs";
import { homeAt } from "../../hook/system/home.ts";
import { ROOT, removeDir, scratchDir } from "./server.ts";
import { REUSES_PROCESSES, runWarm } from "./warm-commands.ts";

export const BUNDLE = join(ROOT, "dist/turnlog.mjs");
/** The Node that ran npm, as a laptop would have it. The tests' own may be conda-forge's, which is slow to start. */
const LAPTOP_NODE = process.env.npm_node_execpath ?? process.execPath;

/** Runs a program to its end. With `keepsInputOpen`, stdin is written and never closed. */
export function run(program, args, { input = "", keepsInputOpen = false, onStart = undefined, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const started = performance.now();
    const child = spawn(program, args, options);
    const result = { stdout: "", stderr: "", inputError: null };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        result[name] += text;
      });
    }
    child.stdin.on("error", (error) => {
      result.inputError = error.code;
    });
    child.stdin[keepsInputOpen ? "write" : "end"](input);
    child.on("error", reject).on("close", (code) => resolve({ ...result, code, ms: performance.now() - started }));
    onStart?.(child);
  });
}

/** Repeats `attempt` until it stops throwing, and returns its result. */
export async function eventually(attempt, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(25)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A scratch home folder, whose hooks are run as an agent runs them. Call `remove` when done. */
export class Laptop {
  /** `server` is anything with a `url` and a `token`. `flags` go to `install`. */
  static async installed(server, ...flags) {
    return new Laptop().install(server, ...flags);
  }

  constructor({ homeName = "home" } = {}) {
    this.scratch = realpathSync(scratchDir());
    this.node = LAPTOP_NODE;
    this.bundle = BUNDLE;
    this.home = isAbsolute(homeName) ? homeName : join(this.scratch, homeName);
    this.workspace = join(this.home, "shop");
    this.files = homeAt(this.home);
    // What an editor that was started from the Dock has.
    this.env = { HOME: this.home, PATH: "/usr/bin:/bin" };
    mkdirSync(this.workspace, { recursive: true });
  }

  async install({ url, token }, ...flags) {
    await this.must("install", "--url", url, "--token", token, ...flags);
    return this;
  }

  /** Runs one of the laptop's commands in the workspace. */
  turnlog(...args) {
    if (!REUSES_PROCESSES || this.node !== LAPTOP_NODE || this.bundle !== BUNDLE) return this.turnlogWith({}, ...args);
    return runWarm(this.node, this.bundle, args, { cwd: this.workspace, env: this.env });
  }

  /** The same, always in a process of its own. `options` are those of `run`. */
  turnlogWith({ env = {}, ...options }, ...args) {
    const variables = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE, ...this.env, ...env };
    return run(this.node, [this.bundle, ...args], { cwd: this.workspace, env: variables, ...options });
  }

  /** The same, for a command that must succeed. */
  async must(...args) {
    const result = await this.turnlog(...args);
    if (result.code !== 0)
      throw new Error(`turnlog ${args[0]} exited ${result.code}:\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** Starts `turnlog login`, and resolves once it waits. `ended` is its result. */
  startLogin(...flags) {
    return new Promise((resolve, reject) => {
      let printed = "";
      const onStart = (child) => {
        this.login = child;
        child.stdout.on("data", (text) => {
          printed += text;
          const [, link, code] = /(http\S+).*the code (\S+)/s.exec(printed) ?? [];
          if (code) resolve({ link, code, ended });
        });
      };
      const ended = this.turnlogWith({ onStart }, "login", ...flags);
      ended.then(({ stderr }) => reject(new Error(`turnlog login showed no code: ${stderr}`)));
    });
  }

  write(path, content) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), content);
  }

  read(path) {
    return readFileSync(join(this.home, path), "utf8");
  }

  /** An agent's settings file, from the home folder. */
  settingsPath(agent = "cursor") {
    const { folder, capture } = AGENTS.find(({ name }) => name === agent);
    return join(folder.path, capture.file);
  }

  /** turnlog's registered command for an event. */
  command(event, agent = "cursor") {
    const settings = this.read(this.settingsPath(agent)).replace(/^\uFEFF/, "");
    const [, inPlugin] = /^const installed = (.*);$/m.exec(settings) ?? [];
    if (inPlugin) return JSON.parse(inPlugin).commands[event];
    const entries = parse(settings).hooks[event] ?? [];
    const commands = entries.flatMap((entry) => entry.hooks ?? [entry]).map(({ command }) => command);
    const command = commands.find((text) => text.includes(".turnlog"));
    if (!command) throw new Error(`no hook is registered for ${agent}'s ${event}`);
    return command;
  }

  /** Runs the hook for a payload. `input` replaces its bytes; `shell` is a program and its first arguments. */
  fire(payload, { agent = "cursor", event = undefined, shell = ["/bin/sh"], input = undefined, ...options } = {}) {
    const command = this.command(event ?? payload.hook_event_name ?? payload.agent_action_name, agent);
    const settings = { cwd: this.scratch, env: this.env, input: input ?? JSON.stringify(payload), ...options };
    return run(shell[0], [...shell.slice(1), "-c", command], settings);
  }

  /** Fires payloads one after another. */
  async fireAll(payloads, options = {}) {
    const results = [];
    for (const payload of payloads) results.push(await this.fire(payload, options));
    return results;
  }

  /** The folders of the spool that is being filled. */
  get spool() {
    return spoolFor(this.files, JSON.parse(readFileSync(this.files.config, "utf8")).url);
  }

  /** The paths of the events that wait to be sent. */
  waiting() {
    return [this.spool.incoming, this.spool.held, this.spool.queue].flatMap(eventsIn);
  }

  refused() {
    return eventsIn(this.spool.refused);
  }

  /** The process id of the sender that holds the lock, or null. */
  senderPid() {
    return namesIn(this.files.senderLock).map(Number).find(isRunning) ?? null;
  }

  /** Ends the sender without warning, as a crash would. Returns whether there was one. */
  async killSender() {
    const pid = this.senderPid();
    // A killed sender's lock stays until the next event. In a long run, its id may by then be another program's.
    if (pid === null || pid === this.killedPid) return false;
    this.killedPid = pid;
    await kill(pid);
    return true;
  }

  /** Waits until nothing is waiting and the sender has exited. */
  idle(seconds = undefined) {
    return eventually(() => {
      if (this.waiting().length > 0 || this.senderPid() !== null) throw new Error("the laptop is still busy");
    }, seconds);
  }

  /** Without its folder, a sender that is still starting has nothing to do and exits. */
  async remove() {
    this.login?.kill();
    await this.killSender();
    await eventually(() => removeDir(this.scratch), 10);
  }
}

async function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {}
  while (isRunning(pid)) await sleep(10);
}

function namesIn(folder) {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    return [];
  }
}

function eventsIn(folder) {
  return namesIn(folder)
    .filter((name) => !/\.(ready|cause)$/.test(name))
    .map((name) => join(folder, name));
}
