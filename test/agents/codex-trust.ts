import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Does what a user does on Codex's `/hooks` screen: asks Codex for each hook's hash, and records it as trusted. */
export async function trustCodexHooks({ env, project: cwd }) {
  const child = spawn("codex", ["app-server"], { env: { PATH: process.env.PATH, ...env }, cwd });
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "turnlog-test", version: "1" } } },
    { method: "initialized" },
    { id: 2, method: "hooks/list", params: { cwds: [cwd] } },
  ];
  for (const request of requests) child.stdin.write(`${JSON.stringify(request)}\n`);
  const closed = once(child, "close");
  let listing = null;
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    [listing] = result.data;
    child.stdin.end();
  }
  await closed;
  for (const { key, currentHash } of listing.hooks) {
    const entry = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
    appendFileSync(join(env.HOME, ".codex/config.toml"), entry);
  }
  return listing;
}
