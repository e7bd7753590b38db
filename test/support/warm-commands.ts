// Starting Node and loading the bundle costs several times what a laptop's command does, so processes are used again.
import { spawn } from "node:child_process";
import { join } from "node:path";

const END_MARK = /\0exit (\d+)\0$/;
const idleByProgram = {};

/** `.ci/run`, chaos and the benchmarks start a process for each command. */
export const REUSES_PROCESSES = Boolean(process.env.VITEST) && !process.env.TURNLOG_TEST_THOROUGH;

/** Runs a command of `bundle` to its end, without input. */
export async function runWarm(node, bundle, args, { cwd = process.cwd(), env }) {
  idleByProgram[`${node} ${bundle}`] ??= new Set();
  const idle = idleByProgram[`${node} ${bundle}`];
  const [child = start(node, bundle)] = idle;
  idle.delete(child);
  keepAlive(child, "ref");
  child.send({ args, cwd, env });
  const [stdout, stderr] = await Promise.all([child.stdout, child.stderr].map(readToEnd));
  const [, code] = END_MARK.exec(stdout) ?? [];
  if (code !== undefined) {
    keepAlive(child, "unref");
    idle.add(child);
  }
  return {
    stdout: stdout.replace(END_MARK, ""),
    stderr: stderr.replace(END_MARK, ""),
    code: code === undefined ? await child.exited : Number(code),
  };
}

function start(node, bundle) {
  const options = { env: {}, stdio: ["ignore", "pipe", "pipe", "ipc"] };
  const child = spawn(node, [join(import.meta.dirname, "warm-runner.mjs"), bundle], options);
  const exited = new Promise((resolve) => child.on("exit", resolve));
  return Object.assign(child, { exited });
}

function keepAlive(child, method) {
  for (const handle of [child, child.channel, child.stdout, child.stderr]) handle?.[method]();
}

/** Up to the mark, or to the stream's end if the command ended the process. */
function readToEnd(stream) {
  return new Promise((resolve) => {
    let text = "";
    const finish = () => resolve(stream.off("data", read).off("end", finish) && text);
    const read = (chunk) => {
      text += chunk;
      if (END_MARK.test(text.slice(-20))) finish();
    };
    stream.setEncoding("utf8").on("data", read).on("end", finish);
  });
}
