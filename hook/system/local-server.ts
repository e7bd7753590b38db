// The server that `turnlog setup` puts on this machine. No service manager knows of it: whoever is about to send it a
// request starts it if it is not running, and it stops by itself when idle.

import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readIfPossible, readJson, removeFile } from "./disk/files.ts";
import { isRunning, Lock } from "./disk/lock.mjs";
import type { Home } from "./home.ts";

/** `server/server.json`. `node` runs the copy of the program that lies beside it. */
export type LocalServer = {
  url: string;
  state_dir: string;
  node: string;
  settings: Record<string, string | undefined>;
  idle_seconds: number;
  /** Its earlier URL, from when `setup` gives it another port until the hooks have the new one. */
  moved_from?: string | undefined;
};

export const BACKGROUND_COMMAND = "serve-in-background";
const POLL_MS = 15;
const STOP_WAIT_MS = 10_000;
const MOVED = 'The local server has moved to another port. If this lasts, run "turnlog setup" again.';

/** Null without one. A damaged record counts as none, since `setup` replaces it. */
export function readLocalServer(home: Home): LocalServer | null {
  const server = readJson(home.server.record) as LocalServer | null | undefined;
  return typeof server?.url === "string" && typeof server.node === "string" ? server : null;
}

/**
 * If `url` is the local server's, starts it if need be and waits until it is ready. So no token goes to another program
 * that has taken its port.
 */
export async function wakeLocalServer(home: Home, url: string): Promise<void> {
  if (!localServerAt(home, url) || (await readyPid(home)) !== null) return;
  const lock = await Lock.wait(home.server.startLock);
  try {
    // `setup` may have moved the server while it held this lock.
    const server = localServerAt(home, url);
    if (!server) throw new Error(MOVED);
    if ((await readyPid(home)) === null) await start(home, server);
  } finally {
    lock.release();
  }
}

/** Throws for the URL that it has left, since another program has that port. */
function localServerAt(home: Home, url: string): LocalServer | null {
  const server = url.startsWith("http:") ? readLocalServer(home) : null;
  if (server?.moved_from === url) throw new Error(MOVED);
  return server?.url === url ? server : null;
}

/** Returns whether it was running. */
export async function stopLocalServer(home: Home): Promise<boolean> {
  const pid = await readyPid(home);
  if (pid === null) return false;
  removeFile(home.server.ready);
  process.kill(pid, "SIGTERM");
  for (const deadline = performance.now() + STOP_WAIT_MS; isRunning(pid); await sleep(POLL_MS)) {
    if (performance.now() > deadline) throw new Error(`The local server, process ${pid}, does not stop.`);
  }
  return true;
}

/**
 * Once ready, the server writes its process id and a port on which it listens. After a reboot the id may be another
 * program's, so the port is tried too.
 */
async function readyPid(home: Home): Promise<number | null> {
  const [pid = 0, beaconPort = 0] = String(readIfPossible(home.server.ready)).split(" ").map(Number);
  return isRunning(pid) && (await isListening(beaconPort)) ? pid : null;
}

async function isListening(port: number): Promise<boolean> {
  const { connect } = await import("node:net");
  const socket = connect(port, "127.0.0.1");
  return new Promise<boolean>((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}

async function start(home: Home, { node }: LocalServer): Promise<void> {
  const { spawn } = await import("node:child_process");
  const log = fs.openSync(home.server.log, "w", 0o600);
  // A project's flags for Node, such as --require, have no place in the server.
  const env = { ...process.env, NODE_OPTIONS: "", NODE_COMPILE_CACHE: home.server.compileCache };
  const options = { detached: true, windowsHide: true, cwd: home.user, env };
  const child = spawn(node, [join(home.server.program, "dist/cli.mjs"), BACKGROUND_COMMAND, home.user], {
    ...options,
    stdio: ["ignore", log, log],
  });
  fs.closeSync(log);
  let failure: string | undefined;
  child.on("error", ({ message }) => {
    failure = `${message}. Run "turnlog setup" again.`;
  });
  child.on("exit", () => {
    failure = /^turnlog: (.*)/m.exec(String(readIfPossible(home.server.log)))?.[1] ?? `See ${home.server.log}.`;
  });
  child.unref();
  for (; (await readyPid(home)) === null; await sleep(POLL_MS)) {
    if (failure) throw new Error(`The local server did not start: ${failure}`);
  }
}
