import { type Command, InvalidArgumentError } from "commander";
import type { Agent } from "../../../hook/agents/agent.ts";
import { AGENTS, agentNamed } from "../../../hook/agents/index.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { saveMasks } from "../../../hook/spool/masks.ts";
import { Backfill, type Found, findHistory } from "../../../hook/sync/backfill.ts";
import { type Config, requireConfig } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { describeDamage, readPauses } from "../../../hook/system/pauses.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import { explainAge, parseDuration, parseIsoTime } from "../../../schema/time.ts";
import { Progress } from "../../common/progress.ts";
import { flush } from "../flush.ts";
import { addHomeCommand, inHome } from "../home-command.ts";
import { checkServer } from "../install/check-server.ts";
import { noteFirstRelease } from "../install/first-release.ts";
import { bytesIn, describeCounts, describeLeftOut, describeOutcomes, describeSize, Preview } from "./report.ts";
import { noOutcomes, OUTCOMES, upload } from "./upload.ts";

type Options = { agent?: Agent[]; since?: number; dryRun?: boolean; again?: boolean; beforeUpgrade?: boolean };

type Run = { backfill: Backfill; found: Found; percent: () => number };

const WITH_HISTORY = AGENTS.filter(({ history }) => history);
const NAMES = WITH_HISTORY.map(({ name }) => name).join(", ");

export function addBackfillCommand(program: Command): void {
  addHomeCommand(program, "backfill", "Send the turns in the agents' histories; it can be repeated")
    .option("--agent <name>", `one of ${NAMES}; can be repeated (default: all)`, addAgents)
    .option("--since <age>", "only turns since an age such as 24h, 30d or 3mo, or a date or time", parseSince)
    .option("--dry-run", "send nothing, and show what would go, by project")
    .option("--again", "also send what an earlier back-fill sent, as after the server was restored")
    .option("--before-upgrade", "also add the turns of release 0.1.0's time, which recorded no pauses")
    .action(inHome(runBackfill));
}

export async function runBackfill(home: Home, options: Options): Promise<void> {
  const config = requireConfig(home);
  const { agent = WITH_HISTORY, since = -Infinity, again = false } = options;
  noteFirstRelease(home, config);
  const { unrecordedUntil, damagedAt } = readPauses(home);
  if (!options.dryRun) await prepare(home, config);
  const found = findHistory(home, config, agent);
  console.log(`Found ${describeSize(found)}.`);
  const fillsOnlyUntil = options.beforeUpgrade ? -Infinity : (unrecordedUntil ?? -Infinity);
  const backfill = new Backfill(home, config, { since, again, fillsOnlyUntil });
  const total = bytesIn(found) || 1;
  const run = { backfill, found, percent: (): number => Math.floor((100 * backfill.tally.bytes) / total) };
  await (options.dryRun ? preview(run) : send(run, config));
  if (damagedAt !== null) throw new Error(describeDamage(home));
}

/** What hooks captured goes first, so that each turn is sent under their id, and so that it is forwarded. */
async function prepare(home: Home, config: Config): Promise<void> {
  try {
    const { upgradeAdvice, masks } = await checkServer(config);
    if (upgradeAdvice) throw new Error(upgradeAdvice);
    saveMasks(spoolFor(home, config.url), masks);
    await flush(home, { isQuiet: true });
  } catch (error) {
    throw new Error(`The back-fill did not start. ${errorMessage(error)}`);
  }
}

async function preview({ backfill, found, percent }: Run): Promise<void> {
  const [projects, progress] = [new Preview(), new Progress()];
  for await (const details of backfill.details(found.conversations)) {
    projects.add(details);
    progress.update(`Reading: ${percent()}%, ${counted(projects.turns, "turn")}`);
  }
  progress.clear();
  for (const line of [...projects.lines(), ...describeLeftOut(found, backfill.tally)]) console.log(line);
  console.log(
    `Nothing was sent. ${describeCounts(`${counted(projects.turns, "turn")} would go`, found, backfill.tally)}`,
  );
}

async function send({ backfill, found, percent }: Run, config: Config): Promise<void> {
  const [totals, progress] = [noOutcomes(), new Progress()];
  const stored = (): string => `${totals.new} new, ${totals.filled} filled, ${totals.known} known`;
  const ticking = setInterval(() => progress.update(`Back-filling: ${percent()}% read, ${stored()}`), 100);
  try {
    for await (const result of upload(config, backfill.details(found.conversations), (text) => progress.log(text))) {
      for (const outcome of OUTCOMES) totals[outcome] += result[outcome];
      totals.refusal ??= result.refusal;
    }
  } catch (error) {
    const hasBegun = OUTCOMES.some((outcome) => totals[outcome] > 0);
    throw new Error(
      `${errorMessage(error)}${hasBegun ? ` So far: ${stored()}. Running it again doubles nothing.` : ""}`,
    );
  } finally {
    clearInterval(ticking);
    progress.clear();
  }
  backfill.remember(totals.refused === 0);
  for (const line of [...describeLeftOut(found, backfill.tally), ...describeOutcomes(totals)]) console.log(line);
  console.log(describeCounts(stored(), found, backfill.tally));
  if (totals.refused > 0)
    throw new Error(
      `The server refused ${counted(totals.refused, "turn")}. The first: ${oneLine(String(totals.refusal))}`,
    );
}

function addAgents(typed: string, earlier: Agent[] = []): Agent[] {
  const named = typed.split(",").map((name) => {
    const agent = agentNamed(name);
    if (agent?.history) return agent;
    throw new InvalidArgumentError(`turnlog reads the histories of ${NAMES}.`);
  });
  return [...new Set([...earlier, ...named])];
}

/** As a search reads it: a date or time without a zone is the laptop's. */
function parseSince(typed: string): number {
  const ageMs = parseDuration(typed);
  if (ageMs !== null) {
    console.error(explainAge("since", typed));
    return Date.now() - ageMs;
  }
  const time = parseIsoTime(typed);
  if (time === null)
    throw new InvalidArgumentError("Give an age such as 24h, 30d or 8w, or an ISO date or time such as 2026-04-11.");
  const hasZone = /:\d\d.*(Z|[-+ ]\d\d:?(\d\d)?)$/i.test(typed.trim());
  // Without its Z, JavaScript reads an ISO time as local.
  return hasZone ? time : Date.parse(new Date(time).toISOString().slice(0, -1));
}
