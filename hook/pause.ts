import fs from "node:fs";
import { requireConfig } from "./config.ts";
import { removeFile } from "./disk/files.ts";
import type { Home } from "./home.ts";
import { endLoopsForPause } from "./loops/manage.ts";

export async function pause(home: Home): Promise<void> {
  requireConfig(home);
  fs.writeFileSync(home.paused, "", { mode: 0o600 });
  console.log(
    'Paused: nothing is captured and no loop rule answers until "turnlog resume". Earlier events are still sent.',
  );
  await endLoopsForPause(home);
}

export function resume(home: Home): void {
  requireConfig(home);
  removeFile(home.paused);
  console.log("Capturing.");
}
