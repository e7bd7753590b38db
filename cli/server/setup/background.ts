// The process that `wakeLocalServer` in hook/system/local-server.ts starts. It serves until it has been idle for long.
import { readFileSync, statSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { removeFile, replaceFile, unlessMissing } from "../../../hook/system/disk/files.ts";
import { isRunning } from "../../../hook/system/disk/lock.mjs";
import { type Home, homeAt } from "../../../hook/system/home.ts";
import { readLocalServer } from "../../../hook/system/local-server.ts";
import { SECOND } from "../../../schema/time.ts";
import { packagePath } from "../../package-root.ts";
import { startLocalWorker } from "../serve/local-worker.ts";
import { listenError } from "../serve/port.ts";
import { claimStateDir, keptAdminToken } from "../serve/state-dir.ts";

/** A server that is stopping keeps its folder and its port for a moment. */
const TRIES = 30;
const TRY_GAP_MS = 100;

export async function serveInBackground(userHome: string): Promise<void> {
  const home = homeAt(userHome);
  const server = readLocalServer(home);
  if (!server) throw new Error('There is no local server. Run "turnlog setup".');
  const [port, stateDir] = [Number(new URL(server.url).port), server.state_dir];
  endLeftoverRuntime(home);
  for (let tries = 0; await listenError(port); await sleep(TRY_GAP_MS)) {
    if (++tries === TRIES)
      throw new Error(`Another program has port ${port}. "turnlog setup" moves the server to a free one.`);
  }
  const beaconPort = await claimStateDir(stateDir, port);

  let idle: NodeJS.Timeout | undefined;
  const { stop } = await startLocalWorker({
    configPath: packagePath("wrangler.toml"),
    port,
    stateDir,
    onRequest: () => idle?.refresh(),
    settings: { ...server.settings, TURNLOG_ADMIN_TOKEN: keptAdminToken(stateDir) },
  });
  idle = setTimeout(() => {
    removeFile(home.server.ready);
    stop().finally(() => process.exit());
  }, server.idle_seconds * SECOND);
  replaceFile(home.server.ready, `${process.pid} ${beaconPort}`, { isDurable: false });
}

/**
 * If the last server's Node process was killed, its workerd lives on and holds the port. So that process group is
 * ended. An id from before the last boot may be another program's, and is left alone.
 */
function endLeftoverRuntime({ server: { ready } }: Home): void {
  const isSinceBoot = (unlessMissing(() => statSync(ready).mtimeMs) ?? 0) > Date.now() - uptime() * SECOND;
  const pid = isSinceBoot ? Number.parseInt(readFileSync(ready, "utf8"), 10) : 0;
  removeFile(ready);
  try {
    if (pid > 1 && !isRunning(pid)) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing is left of it.
  }
}
