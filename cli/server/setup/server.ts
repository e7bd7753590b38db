// Puts the local server in place, or upgrades it, and gives the laptop its two tokens.
import { randomInt } from "node:crypto";
import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { asJsonFile, makePrivateDir, removeFile, replaceFile } from "../../../hook/system/disk/files.ts";
import { Lock } from "../../../hook/system/disk/lock.mjs";
import type { Home } from "../../../hook/system/home.ts";
import { type LocalServer, readLocalServer, stopLocalServer } from "../../../hook/system/local-server.ts";
import { readSettings } from "../../../schema/settings.ts";
import { ServerApi } from "../../common/server-api.ts";
import { LOOPBACK, listenError } from "../serve/port.ts";
import { settingsFromEnvironment } from "../serve/settings.ts";
import { assertStateDirFree, keptAdminToken, readClaim, userStateDir } from "../serve/state-dir.ts";
import { createToken, listTokens, revokeToken } from "../token/requests.ts";
import { copyProgram } from "./program-copy.ts";

const IDLE_SECONDS = 2 * 3600;
/** Below the ports that the system gives to connections, and away from 8787, which Cursor uses for signing in. */
const PORTS = [20_000, 30_000] as const;
const TOKEN_NAMES = { ingest: "this laptop's hooks", read: "this laptop's terminal" };

export async function placeServer(home: Home): Promise<LocalServer> {
  const earlier = readLocalServer(home);
  const state_dir = resolve(process.env.TURNLOG_STATE_DIR || (earlier?.state_dir ?? userStateDir()));
  const { TURNLOG_ADMIN_TOKEN: _, ...settings } = { ...earlier?.settings, ...settingsFromEnvironment() };
  const { program, record, startLock } = home.server;
  const draft = `${program}.new`;
  makePrivateDir(home.server.root);
  rmSync(draft, { recursive: true, force: true });
  const node = copyProgram(draft, program);

  const lock = await Lock.wait(startLock);
  try {
    await stopLocalServer(home);
    await assertStateDirFree(state_dir);
    readSettings({ ...settings, TURNLOG_ADMIN_TOKEN: keptAdminToken(state_dir) });
    rmSync(program, { recursive: true, force: true });
    renameSync(draft, program);
    const lastPort = Number(earlier && new URL(earlier.url).port) || readClaim(state_dir)?.port;
    const url = `http://${LOOPBACK}:${await choosePort(lastPort)}`;
    const lastUrl = `http://${LOOPBACK}:${lastPort}`;
    const hasMoved = lastPort !== undefined && moveSpool(home, lastUrl, url);
    const moved_from = earlier?.moved_from ?? (hasMoved ? lastUrl : undefined);
    const server = { url, state_dir, node, settings, idle_seconds: earlier?.idle_seconds ?? IDLE_SECONDS, moved_from };
    replaceFile(record, asJsonFile(server));
    return server;
  } finally {
    lock.release();
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Keeps the last port if it is free, since links and the spool are tied to the URL. */
async function choosePort(last = 0): Promise<number> {
  let port = last >= PORTS[0] && last < PORTS[1] ? last : randomInt(...PORTS);
  while (await listenError(port)) port = randomInt(...PORTS);
  return port;
}

/**
 * A spool's folder is named after its server's URL. When only the port changes, its events and exclusions must follow.
 * Hooks write to the old folder until they are installed again, so a link takes its place. Returns whether it moved.
 */
function moveSpool(home: Home, fromUrl: string, toUrl: string): boolean {
  const [from, to] = [spoolFor(home, fromUrl).root, spoolFor(home, toUrl).root];
  if (!existsSync(from) || existsSync(to)) return false;
  renameSync(from, to);
  symlinkSync(to, from, "junction");
  return true;
}

/** Call it once the hooks have the server's URL. */
export function finishMove(home: Home, { moved_from, ...server }: LocalServer): void {
  if (!moved_from) return;
  removeFile(spoolFor(home, moved_from).root);
  replaceFile(home.server.record, asJsonFile(server));
}

/**
 * Returns `kept` if it still works and has this scope. Otherwise a new token replaces those that an earlier setup made.
 */
export async function tokenFor(
  server: LocalServer,
  scope: "ingest" | "read",
  kept: string | undefined,
): Promise<string> {
  const api = new ServerApi({ url: server.url, token: kept ?? "" });
  const answer = kept ? await api.sendOnce({ method: "GET", path: "/v1/whoami" }).catch(() => null) : null;
  if (kept && answer && api.readWith<{ scope: string }>(answer, "scope").scope === scope) return kept;
  const admin = new ServerApi({ url: server.url, token: keptAdminToken(server.state_dir) });
  const name = TOKEN_NAMES[scope];
  for (const token of await listTokens(admin)) if (token.name === name) await revokeToken(admin, token);
  return (await createToken(admin, { name, scope })).token;
}
