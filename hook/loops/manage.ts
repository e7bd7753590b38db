// What `turnlog loop` does to the rules of the workspace that it is run in.
import fs from "node:fs";
import { requireConfig } from "../config.ts";
import { removeFile } from "../disk/files.ts";
import { withParents } from "../disk/parents.ts";
import type { Home } from "../home.ts";
import { describeRules, emptyRuleSet, isLive, RULE_NAMES, type RuleName, type RuleSet } from "./engine.ts";
import { areOneWorkspace, canonicalFolder } from "./folders.ts";
import { reportDecisions } from "./report.ts";
import { readRuleSets, withRulesLocked, writeRuleSet } from "./store.ts";
import { endUntil } from "./until.ts";

const PAUSED = 'turnlog is paused, so no rule answers. Run "turnlog resume".';

/** A rule takes the place of one with its name in the same workspace. */
export async function setRule(home: Home, rule: RuleSet["rules"]): Promise<void> {
  if (!requireConfig(home).agents.cursor) {
    throw new Error('Loop rules are for Cursor, which is not set up. Run "turnlog install --agent cursor".');
  }
  const folder = canonicalFolder(process.cwd());
  await removeRules(home, Object.keys(rule) as RuleName[], (sets) => setsAround(home, sets, folder), "Replaced");
  await withRulesLocked(home, () => {
    const set = readRuleSets(home).sets.find((known) => known.folder === folder) ?? emptyRuleSet(folder);
    writeRuleSet(home, { ...set, rules: { ...set.rules, ...rule } });
  });
  printRules({ ...emptyRuleSet(folder), rules: rule });
  if (fs.existsSync(home.paused)) console.log(PAUSED);
}

export function showStatus(home: Home): void {
  requireConfig(home);
  const { sets, damaged } = readRuleSets(home);
  const own = setsOfWorkspace(home, sets);
  own.forEach(printRules);
  for (const { path, cause } of damaged) {
    const mend = 'Run "turnlog loop cancel" to clear it, and set the rules again.';
    console.log(`${path} is damaged (${cause}), so its rules give no follow-up. ${mend}`);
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
  const count = await removeRules(home, name ? [name] : RULE_NAMES, (sets) => setsOfWorkspace(home, sets), "Cancelled");
  if (count + damaged.length === 0) console.log(`No ${name ? `${name} ` : ""}rule is running in ${process.cwd()}.`);
}

/** Returns how many could still have acted. The server is told of a loop that this ends. */
async function removeRules(
  home: Home,
  names: readonly RuleName[],
  choose: (sets: RuleSet[]) => RuleSet[],
  verb: string,
): Promise<number> {
  const removed = await withRulesLocked(home, () =>
    choose(readRuleSets(home).sets).flatMap((set) => {
      const kept = Object.entries(set.rules).filter(([name]) => !names.includes(name as RuleName));
      writeRuleSet(home, { ...set, rules: Object.fromEntries(kept) });
      return names
        .map((name) => ({ name, set }))
        .filter(({ name }) => isLive({ ...set, rules: { [name]: set.rules[name] } }));
    }),
  );
  for (const { name, set } of removed) {
    console.log(`${verb} the ${name} rule of ${set.folder}`);
    const { until } = set.rules;
    if (name !== "until" || until?.phase !== "running" || fs.existsSync(home.paused)) continue;
    const { decision } = endUntil(until, "cancelled", "The rule was cancelled.", Date.now());
    const about = { conversation: until.conversation, generation: "", roots: [set.folder], userEmail: null };
    if (decision) await reportDecisions(home, [{ ...decision, rule: name }], about);
  }
  return removed.length;
}

function setsAround(home: Home, sets: RuleSet[], folder: string): RuleSet[] {
  return sets.filter((set) => areOneWorkspace(home, folder, set.folder));
}

/** Rules that were set in another subfolder of the same repository are found too, when there are none nearer. */
function setsOfWorkspace(home: Home, sets: RuleSet[]): RuleSet[] {
  const folder = canonicalFolder(process.cwd());
  const near = setsAround(home, sets, folder);
  const repository = withParents(folder).find((parent) => fs.existsSync(`${parent}/.git`));
  return near.length > 0 || !repository ? near : setsAround(home, sets, repository);
}

function printRules(set: RuleSet): void {
  console.log(`In ${set.folder}`);
  for (const { name, result } of describeRules(set, Date.now())) console.log(`  ${name}: ${result.join("\n    ")}`);
}
