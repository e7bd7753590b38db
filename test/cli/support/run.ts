import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../../support/server.ts";
import { REUSES_PROCESSES, runWarm } from "../../support/warm-commands.ts";

const { PATH, NODE_COMPILE_CACHE } = process.env;

/** Starts a program in a process group of its own, with no variables but those two and `env`. */
export function start([program, ...args], { env = {}, cwd = undefined, input = "" } = {}) {
  const child = spawn(program, args, { cwd, env: { PATH, NODE_COMPILE_CACHE, ...env }, detached: true });
  const run = { child, stdout: "", stderr: "", code: undefined };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      run[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  run.ended = once(child, "close").then(([code, signal]) => Object.assign(run, { code: code ?? signal }));
  run.signalGroup = (signal) => {
    if (run.code === undefined) process.kill(-child.pid, signal);
    return run.ended;
  };
  run.printed = async (text) => {
    while (!run.stdout.includes(text)) {
      if (run.code !== undefined) throw new Error(`it ended before printing "${text}":\n${run.stdout}${run.stderr}`);
      await sleep(25);
    }
    return run;
  };
  return run;
}

export function startTurnlog(args, options = {}) {
  return start([process.execPath, CLI, ...args], options);
}

export function turnlog(args, options = {}) {
  if (REUSES_PROCESSES && ["token", "export", "import"].includes(args[0]) && !options.input)
    return runWarm(process.execPath, CLI, args, { ...options, env: { PATH, ...options.env } });
  return startTurnlog(args, options).ended;
}

/** The output of a program that must succeed. */
export async function must(command, options = {}) {
  const { code, stdout, stderr } = await start(command, options).ended;
  if (code !== 0) throw new Error(`${command.join(" ")} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => !entry.isDirectory()).map((entry) => join(entry.parentPath, entry.name));
}

/** Every program of this name on PATH. */
export function programsNamed(name) {
  const paths = process.env.PATH.split(delimiter).map((folder) => join(folder, name));
  return paths.filter((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
