// One file for each folder with rules. Hooks start Node only while some file ends in ".json", so one whose rules are
// all over is renamed.
import fs from "node:fs";
import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import {
  errorMessage,
  makePrivateDir,
  readText,
  removeFile,
  replaceFile,
  unlessMissing,
} from "../system/disk/files.ts";
import { Lock } from "../system/disk/lock.mjs";
import type { Home } from "../system/home.ts";
import { isLive, type RuleSet } from "./engine.ts";

const LOCK_WAIT_MS = 4000;

export type Damage = { path: string; cause: string };

export function readRuleSets(home: Home): { sets: RuleSet[]; damaged: Damage[] } {
  const sets: RuleSet[] = [];
  const damaged: Damage[] = [];
  const names = unlessMissing(() => fs.readdirSync(home.loops)) ?? [];
  for (const name of names) {
    const isCurrent =
      name.endsWith(".json") || (name.endsWith(".over") && !names.includes(name.replace(/over$/, "json")));
    if (!isCurrent) continue;
    const path = join(home.loops, name);
    try {
      const text = readText(path);
      if (text === null) continue;
      const set = parse(text);
      // Before version 0.3.0, only the file's own time told when a loop was last active.
      if (set.rules.until?.phase === "running") set.rules.until.active_at ??= Math.floor(fs.statSync(path).mtimeMs);
      sets.push(set);
    } catch (error) {
      damaged.push({ path, cause: error instanceof SyntaxError ? "it is not JSON" : errorMessage(error) });
    }
  }
  return { sets, damaged };
}

export function writeRuleSet(home: Home, set: RuleSet): void {
  const stem = join(home.loops, shortDigest(set.folder));
  if (Object.keys(set.rules).length === 0) {
    for (const path of [`${stem}.over`, `${stem}.json`]) removeFile(path);
    return;
  }
  const file = { format: 1, checksum: shortDigest(JSON.stringify(set)), set };
  replaceFile(`${stem}.json`, `${JSON.stringify(file)}\n`, { isDurable: false });
  if (isLive(set)) removeFile(`${stem}.over`);
  else fs.renameSync(`${stem}.json`, `${stem}.over`);
}

/** Hooks run at once, so each reads and writes under one lock. */
export async function withRulesLocked<Result>(home: Home, work: () => Result): Promise<Result> {
  makePrivateDir(home.loops);
  const onWait = (waitedMs: number): void => {
    if (waitedMs > LOCK_WAIT_MS) throw new Error("Another process is holding the loop rules. Try again.");
  };
  const lock = await Lock.wait(join(home.loops, "lock"), { onWait });
  try {
    return work();
  } finally {
    lock.release();
  }
}

/** The checksum catches any damage, even of the kind that leaves plausible JSON with a wrong count. */
function parse(text: string): RuleSet {
  const { format, checksum, set } = JSON.parse(text) ?? {};
  if (format > 1) throw new Error("a later turnlog wrote it");
  if (!set || checksum !== shortDigest(JSON.stringify(set))) throw new Error("its content does not match its checksum");
  return set;
}
