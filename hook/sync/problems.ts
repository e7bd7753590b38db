// `transcript-problems.json`: the transcripts that cost a turn its details lately, for `doctor`.
import { DAY } from "../../schema/time.ts";
import type { TurnDetails } from "../../schema/turn-details.ts";
import { asList, asObject } from "../agents/kit/values.ts";
import type { Spool } from "../spool/layout.ts";
import { asJsonFile, readJson, replaceFile } from "../system/disk/files.ts";

/** One for each agent and cause, with the latest version and file. */
export type TranscriptProblem = NonNullable<TurnDetails["problem"]> & {
  agent: string;
  path: string;
  count: number;
  last_at: string;
};

const KEPT_MS = 7 * DAY;

export function readProblems(spool: Spool): TranscriptProblem[] {
  const problems = asList(readJson(spool.transcriptProblems)).map(asObject) as TranscriptProblem[];
  return problems.filter(({ last_at }) => Date.now() - Date.parse(last_at) < KEPT_MS);
}

export function recordProblem(spool: Spool, problem: Omit<TranscriptProblem, "count" | "last_at">): void {
  const problems = readProblems(spool);
  const earlier = problems.find(({ agent, cause }) => agent === problem.agent && cause === problem.cause);
  const latest = { ...problem, count: (earlier?.count ?? 0) + 1, last_at: new Date().toISOString() };
  const all = [...problems.filter((other) => other !== earlier), latest];
  replaceFile(spool.transcriptProblems, asJsonFile(all), { isDurable: false });
}
