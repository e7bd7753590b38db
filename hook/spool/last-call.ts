// When each agent last ran its hook, for `doctor` to compare with the agent's transcripts. The sender notes it as it
// takes an event in, an excluded one too, so the hook does no more work. It is the time of an empty file.

import fs from "node:fs";
import { join } from "node:path";
import { makePrivateDir, tryToWrite, unlessMissing } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

/** An agent may write a turn to its transcript a moment after the hook has run. */
const TRANSCRIPT_LAG_MS = 5000;

/** A turn after this time should have run a hook, and has not. Null if `install` has not set the time. */
export function readAccountedUntil(spool: Spool, agent: string): number | null {
  return unlessMissing(() => fs.statSync(join(spool.lastCalls, agent)).mtimeMs);
}

export function noteHookCall(spool: Spool, agent: string, calledAt: number): void {
  accountUntil(spool, agent, calledAt + TRANSCRIPT_LAG_MS);
}

/** Also for `install` and `resume`, before which no hook call was due. */
export function accountUntil(spool: Spool, agent: string, time: number): void {
  tryToWrite(() => {
    const path = join(spool.lastCalls, agent);
    if (!fs.existsSync(path)) {
      makePrivateDir(spool.lastCalls);
      fs.writeFileSync(path, "", { mode: 0o600 });
    }
    fs.utimesSync(path, new Date(time), new Date(time));
  });
}
