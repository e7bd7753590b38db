// What `turnlog loop` does to the rules of the workspace that it is run in.
import fs from "node:fs";
import { agentNamed } from "../../../hook/agents/index.ts";
import { endUntilRules, reportEnding } from "../../../hook/loops/endings.ts";
import {
  describeRules,
  emptyRuleSet,
  hasLiveRule,
  isLive,
  RULE_NAMES,
  type RuleName,
  type RuleSet,
} from "../../../hook/loops/engine.ts";
import { areOneWorkspace, canonicalFolder } from "../../../hook/loops/folders.ts";
import { readRuleSets, withRulesLocked, writeRuleSet } from "../../../hook/loops/store.ts";
import { transcriptsOf } from "../../../hook/loops/transcripts.ts";
import { endIfCutShort, endIfForgotten, endUntil } from "../../../hook/loops/until.ts";
import { requireConfig } from "../../../hook/system/config.ts";
import { removeFile } from "../../../hook/system/disk/files.ts";
import { withParents } from "../../../hook/system/disk/parents.ts";
import type { Home } from "../../../hook/system/home.ts";
import { DEFAULT_AGENT } from "../../../schema/agents/index.ts";
import { notesOnAgents } from "./agent-notes.ts";

const PAUSED = 'turnlog is paused, so no rule answers. Run "turnlog resume".';

/** A rule takes the place of one with its name in the same workspace. */
export async function setRule(home: Home, rule: RuleSet["rules"]): Promise<void> {
  const notes = notesOnAgents(home, rule);
  const folder = canonicalFolder(process.cwd());
  const names = Object.keys(rule) as RuleName[];
  await removeRules(home, names, "Replaced");
  await withRulesLocked(home, () => {
    const set = readRuleSets(home).sets.find((known) => known.folder === folder) ?? emptyRuleSet(folder);
    const set_at = { ...set.set_at, ...Object.fromEntries(names.map((name) => [name, Date.now()])) };
    writeRuleSet(home, { ...set, rules: { ...set.rules, ...rule }, set_at });
  });
  printRules({ ...emptyRuleSet(folder), rules: rule });
  for (const note of notes) console.log(note);
  if (fs.existsSync(home.paused)) console.log(PAUSED);
}

export async function showStatus(home: Home): Promise<void> {
  requireConfig(home);
  await endUntilRules(home, (until, { set_at }) => {
    const forgotten = endIfForgotten(until, set_at.until ?? 0, Date.now());
    if (until.phase !== "running") return forgotten;
    const { agent = DEFAULT_AGENT } = until;
    const transcripts = transcriptsOf(home, agent, agentNamed(agent)?.loops);
    return endIfCutShort(until, { now: Date.now(), transcripts }) ?? forgotten;
  });
  const { sets, damaged } = readRuleSets(home);
  const own = setsOfWorkspace(home, sets);
  own.forEach(printRules);
  for (const { path, cause } of damaged) {
    const advice = 'Run "turnlog loop cancel" to clear it, and set the rules again.';
    console.log(`${path} is damaged (${cause}), so its rules give no follow-up. ${advice}`);
  }
  if (own.length + damaged.length === 0) console.log(`No rule is set in ${process.cwd()}.`);
  const elsewhere = sets.filter((set) => isLive(set) && !own.includes(set)).map(({ folder }) => folder);
  if (elsewhere.length > 0) console.log(`Other workspaces with rules: ${elsewhere.join(", ")}`);
  if (fs.existsSync(home.paused)) console.log(PAUSED);
}

export async function cancelRules(home: Home, name: RuleName | undefined): Promise<void> {
  requireConfig(home);
  const damaged = await withRulesLocked(home, () => {
    const found = readRuleSets(home).damaged;
    for (const { path } of found) removeFile(path);
    return found;
  });
  for (const { path } of damaged) console.log(`Removed the damaged ${path}`);
  const count = await removeRules(home, name ? [name] : RULE_NAMES, "Cancelled");
  if (count + damaged.length === 0) console.log(`No ${name ? `${name} ` : ""}rule is running in ${process.cwd()}.`);
}

/** No rule sees the interrupt or the prompt that would end a loop during a pause, so the pause ends it. */
export async function endLoopsForPause(home: Home): Promise<void> {
  const folders = await endUntilRules(home, (until) =>
    until.phase === "running" ? endUntil(until, "paused", "Capture was paused.", Date.now()) : null,
  );
  for (const folder of folders) console.log(`Ended the until rule of ${folder}`);
}

/** Returns how many could still have acted. The server is told of a loop that this ends. */
async function removeRules(home: Home, names: readonly RuleName[], verb: string): Promise<number> {
  const removed = await withRulesLocked(home, () =>
    setsOfWorkspace(home, readRuleSets(home).sets).flatMap((set) => {
      const kept = Object.entries(set.rules).filter(([name]) => !names.includes(name as RuleName));
      writeRuleSet(home, { ...set, rules: Object.fromEntries(kept) });
      return names.map((name) => ({ name, set })).filter(({ name }) => hasLiveRule(set, name));
    }),
  );
  for (const { name, set } of removed) {
    console.log(`${verb} the ${name} rule of ${set.folder}`);
    const { until } = set.rules;
    if (name !== "until" || !until) continue;
    await reportEnding(home, until, endUntil(until, "cancelled", "The rule was cancelled.", Date.now()));
  }
  return removed.length;
}

/** Those of the whole repository, or of this folder where there is none. A home's dotfiles count as none. */
function setsOfWorkspace(home: Home, sets: RuleSet[]): RuleSet[] {
  const folder = canonicalFolder(process.cwd());
  const isRoot = (parent: string): boolean => fs.existsSync(`${parent}/.git`) && areOneWorkspace(home, parent, folder);
  const root = withParents(folder).find(isRoot) ?? folder;
  return sets.filter((set) => areOneWorkspace(home, root, set.folder));
}

function printRules(set: RuleSet): void {
  console.log(`In ${set.folder}`);
  for (const { name, result } of describeRules(set, Date.now())) console.log(`  ${name}: ${result.join("\n    ")}`);
}
