// What runs inside an agent that has plugins in place of shell hooks. It is bundled apart, and loaded by the small file
// that `install` puts into the agent's folder: see hook/agents/kit/plugin-file.ts.
import { spawn } from "node:child_process";
import { type Commands, TIMEOUT_SECONDS } from "../agents/agent.ts";
import type { Plugin, RunHook } from "../agents/kit/plugin-turn.ts";

/** `host` is what the agent gives its plugins, and the result is what it expects of one. */
export async function start(agent: string, host: unknown, commands: Commands): Promise<unknown> {
  // From this pattern, esbuild bundles every agent's plugin.ts, and not the rest of its folder.
  const { plugin }: { plugin: Plugin<unknown> } = await import(`../agents/${agent}/plugin.ts`);
  let last: Promise<unknown> = Promise.resolve();
  // One at a time, since loop rules go by the order of events.
  const runHook: RunHook = (event, payload) => {
    const reply = last.then(() => run(commands[event], { hook_event_name: event, ...payload })).catch(() => "");
    last = reply;
    return reply;
  };
  return plugin(host, runHook);
}

function run(command: string | undefined, payload: object): Promise<string> {
  return new Promise((resolve) => {
    if (!command) return resolve("");
    const child = spawn(command, { shell: true, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    let reply = "";
    const finish = (): void => {
      clearTimeout(timer);
      child.stdout?.destroy();
      child.kill();
      resolve(reply);
    };
    const timer = setTimeout(finish, TIMEOUT_SECONDS * 1000);
    child.on("error", finish).on("close", finish);
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      reply += text;
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}
