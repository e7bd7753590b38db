// `transcript-problems.json`: the transcripts that cost a turn its details lately, for `doctor`.
import type { TurnDetails } from "../../schema/turn-details.ts";
import type { Spool } from "../spool/layout.ts";
import { asJsonFile, readIfPossible, replaceFile } from "../system/disk/files.ts";

/** One for each agent and cause, with the latest version and file. */
export type TranscriptProblem = NonNullable<TurnDetails["problem"]> & {
  agent: string;
  path: string;
  count: number;
  last_at: string;
};

const KEPT_MS = 7 * 24 * 60 * 60_000;

export function readProblems(spool: Spool): TranscriptProblem[] {
  try {
    const problems: TranscriptProblem[] = JSON.parse(String(readIfPossible(spool.transcriptProblems)));
    return problems.filter(({ last_at }) => Date.now() - Date.parse(last_at) < KEPT_MS);
  } catch {
    return [];
  }
}

export function recordProblem(spool: Spool, problem: Omit<TranscriptProblem, "count" | "last_at">): void {
  const problems = readProblems(spool);
  const earlier = problems.find(({ agent, cause }) => agent === problem.agent && cause === problem.cause);
  const latest = { ...problem, count: (earlier?.count ?? 0) + 1, last_at: new Date().toISOString() };
  const all = [...problems.filter((other) => other !== earlier), latest];
  replaceFile(spool.transcriptProblems, asJsonFile(all), { isDurable: false });
}
