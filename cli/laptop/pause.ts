import fs from "node:fs";
import { accountUntil } from "../../hook/spool/last-call.ts";
import { spoolFor } from "../../hook/spool/layout.ts";
import { requireConfig } from "../../hook/system/config.ts";
import type { Home } from "../../hook/system/home.ts";
import { endPause } from "../../hook/system/pauses.ts";
import { endLoopsForPause } from "./loop/manage.ts";

export async function pause(home: Home): Promise<void> {
  requireConfig(home);
  if (!fs.existsSync(home.paused)) fs.writeFileSync(home.paused, "", { mode: 0o600 });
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
  endPause(home);
  console.log("Capturing.");
}
