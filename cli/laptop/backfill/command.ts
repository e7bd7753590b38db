import { type Command, InvalidArgumentError } from "commander";
import { installerNamed } from "../../../hook/agents/index.ts";
import { requireConfig } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { counted } from "../../../hook/system/wording.ts";
import { AGENTS_WITH_TRANSCRIPTS, type Transcript } from "../../../hook/transcripts/index.ts";
import type { AgentName } from "../../../schema/agents/index.ts";
import { parseDuration, parseIsoTime } from "../../../schema/time.ts";
import { Progress } from "../../common/progress.ts";
import { addHomeCommand, inHome } from "../home-command.ts";
import { describeSize, findHistory } from "./find.ts";
import { storeHookEvents } from "./hooks-first.ts";
import { describeCounts, describeLeftOut, describeOutcomes, Preview } from "./report.ts";
import { type Selection, selectTurns, Tally } from "./select.ts";
import { noOutcomes, OUTCOMES, upload } from "./upload.ts";

type BackfillOptions = { agent?: AgentName[]; since?: number; dryRun?: boolean };

const NO_RECORD_OF_PAUSES =
  "turnlog's first release kept no record of pauses, so turns from a pause that ended under it would be " +
  "sent. To leave such a time out, use --since.";

export function addBackfillCommand(program: Command): void {
  addHomeCommand(program, "backfill", "Send the turns in the agents' transcripts; it can be repeated")
    .option("--agent <name>", `one of ${AGENTS_WITH_TRANSCRIPTS.join(", ")}; can be repeated (default: all)`, addAgents)
    .option("--since <age>", "only turns since an age such as 24h, 30d or 8w, or an ISO date or time", parseSince)
    .option("--dry-run", "send nothing, and show what would go, by project")
    .action(inHome(backfill));
}

async function backfill(home: Home, options: BackfillOptions): Promise<void> {
  const config = requireConfig(home);
  const { agent = AGENTS_WITH_TRANSCRIPTS, since = -Infinity } = options;
  const transcripts = findHistory(home, config, agent).filter(({ modifiedAt }) => modifiedAt >= since);
  console.log(`Found ${describeSize(transcripts)}.`);
  await (options.dryRun ? preview : send)({ home, config, transcripts, since });
}

async function preview(selection: Selection): Promise<void> {
  const [tally, projects, progress] = [new Tally(), new Preview(), new Progress()];
  const percent = percentOf(selection.transcripts, tally);
  for await (const details of selectTurns(selection, tally)) {
    projects.add(details);
    progress.update(`Reading: ${percent()}%, ${counted(projects.turns, "turn")}`);
  }
  progress.clear();
  for (const line of [...projects.table(), ...describeLeftOut(tally), NO_RECORD_OF_PAUSES]) console.log(line);
  console.log(`Nothing was sent. ${describeCounts(`${counted(projects.turns, "turn")} would go`, tally)}`);
}

async function send(selection: Selection): Promise<void> {
  await storeHookEvents(selection.home, selection.config, selection.transcripts);
  const [tally, totals, progress] = [new Tally(), noOutcomes(), new Progress()];
  const percent = percentOf(selection.transcripts, tally);
  const stored = (): string => `${totals.new} new, ${totals.filled} filled, ${totals.known} known`;
  const ticking = setInterval(() => progress.update(`Back-filling: ${percent()}% read, ${stored()}`), 100);
  try {
    for await (const result of upload(selection.config, selectTurns(selection, tally), (text) => progress.log(text))) {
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
  for (const line of [...describeLeftOut(tally), ...describeOutcomes(totals)]) console.log(line);
  console.log(describeCounts(stored(), tally));
}

function percentOf(transcripts: readonly Transcript[], tally: Tally): () => number {
  const total = transcripts.reduce((sum, { bytes }) => sum + bytes, 0);
  return () => Math.floor((100 * tally.bytes) / (total || 1));
}

function addAgents(typed: string, earlier: AgentName[] = []): AgentName[] {
  const named = typed.split(",").map((name) => {
    const agent = installerNamed(name)?.name;
    if (agent && AGENTS_WITH_TRANSCRIPTS.includes(agent)) return agent;
    throw new InvalidArgumentError(`turnlog reads the transcripts of ${AGENTS_WITH_TRANSCRIPTS.join(", ")}.`);
  });
  return [...new Set([...earlier, ...named])];
}

/** As the API reads `since`: a date or time without a zone is in UTC. */
function parseSince(typed: string): number {
  const ageMs = parseDuration(typed);
  const time = ageMs === null ? parseIsoTime(typed) : Date.now() - ageMs;
  if (time !== null) return time;
  throw new InvalidArgumentError("Give an age such as 24h, 30d or 8w, or an ISO date or time such as 2026-04-11.");
}
