import fs from "node:fs";
import { requireConfig } from "./config.ts";
import { removeFile } from "./disk/files.ts";
import type { Home } from "./home.ts";
import { endLoopsForPause } from "./loops/manage.ts";
import { accountUntil } from "./spool/last-call.ts";
import { spoolFor } from "./spool/layout.ts";

export async function pause(home: Home): Promise<void> {
  requireConfig(home);
  fs.writeFileSync(home.paused, "", { mode: 0o600 });
  console.log(
    'Paused: nothing is captured and no loop rule answers until "turnlog resume". Earlier events are still sent.',
  );
  await endLoopsForPause(home);
}

export function resume(home: Home): void {
  const { url, agents } = requireConfig(home);
  if (fs.existsSync(home.paused)) {
    for (const agent of Object.keys(agents)) accountUntil(spoolFor(home, url), agent, Date.now());
  }
  removeFile(home.paused);
  console.log("Capturing.");
}
