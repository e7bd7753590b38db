// What `run` does after its command. It does not rely on hooks, which an agent can skip, or kill as it exits.

import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "../../../hook/agents/agent.ts";
import type { Failure } from "../../../hook/send/verdict.ts";
import { countUnsent, describeHeld } from "../../../hook/spool/backlog.ts";
import { readAccountedUntil } from "../../../hook/spool/last-call.ts";
import { type Spool, spoolFor } from "../../../hook/spool/layout.ts";
import { requestSync } from "../../../hook/spool/pending.ts";
import { Queue } from "../../../hook/spool/queue.ts";
import { tallyRefusals } from "../../../hook/spool/refusals.ts";
import { findHistory } from "../../../hook/sync/backfill.ts";
import type { Config } from "../../../hook/system/config.ts";
import { FILE_TIME_RESOLUTION_MS } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import { SECOND } from "../../../schema/time.ts";
import { checkTranscripts } from "../doctor/transcripts.ts";
import { drain } from "../drain.ts";
import { withSpoolLocked } from "../spool-lock.ts";
import { ENDING_SIGNALS } from "./child.ts";

export type Run = { agents: readonly Agent[]; startedAt: number; waitMs: number };

/** Sends until all has gone, the time is up or a signal comes. Returns a sentence for each thing that was not sent. */
export async function sendAll(home: Home, config: Config, run: Run): Promise<string[]> {
  const spool = spoolFor(home, config.url);
  const problems: string[] = [];
  let failure: Failure | null = null;
  const send = async (): Promise<null> => {
    const queue = new Queue(home, spool, config.exclude);
    queue.admit();
    problems.push(...requestSyncOfChanged(home, config, spool, run));
    for (; ; await sleep(Math.max(SECOND, failure.retryAfterMs ?? 0))) {
      ({ failure } = await drain(home, queue, config));
      if (!failure) return null;
    }
  };
  const cutOff = new Promise<string>((resolve) => {
    setTimeout(resolve, run.waitMs, `within ${run.waitMs / SECOND} s`);
    for (const signal of ENDING_SIGNALS) process.on(signal, () => resolve(`before ${signal}`));
  });
  // The lock is released even when time is up. In the next container, its process id would seem to be alive.
  const sending = withSpoolLocked(home, () => Promise.race([send(), cutOff]));
  const limit = await Promise.race([sending, cutOff.then((reason) => sleep(SECOND, reason))]);

  const unsent = countUnsent(spool);
  const cause = (failure as Failure | null)?.cause ?? "The server has not answered.";
  if (limit)
    problems.push(
      `${unsent > 0 ? counted(unsent, "event") : "The last turns"} could not be sent ${limit}. ${cause} What is left stays in ${spool.root}.`,
    );
  return [
    ...problems,
    ...[describeHeld(spool) ?? []].flat(),
    ...tallyRefusals(spool).map(
      ({ count, code, detail }) => `The server refused ${counted(count, "event")} (${code}): ${detail}`,
    ),
    ...checkTranscripts(home, config).map(({ text }) => text),
  ];
}

/** Has the sync look at every conversation that changed. Returns what it cannot look at. */
function requestSyncOfChanged(home: Home, config: Config, spool: Spool, { agents, startedAt }: Run): string[] {
  const { conversations, leftOut } = findHistory(home, config, config.transcripts ? agents : []);
  const changed = conversations.filter(({ sources }) =>
    sources.some(({ modifiedAt }) => modifiedAt > startedAt - FILE_TIME_RESOLUTION_MS),
  );
  for (const { agent, id, sources } of changed) {
    // With exclusions, do not declare it over: it may be running in another terminal, and yet touch an excluded folder.
    requestSync(spool, {
      agent,
      conversationId: id,
      transcriptPaths: sources.map(({ name }) => name),
      isOver: config.exclude.length === 0,
    });
  }
  const hasHookRun = agents.some(({ name }) => (readAccountedUntil(spool, name) ?? 0) > startedAt);
  const titles = agents.length > 3 ? "any agent" : agents.map(({ title }) => title).join(" or ");
  return [
    ...leftOut.map(({ path, cause }) => `${oneLine(path, 1000)} ${cause}, and is left out.`),
    ...(changed.length > 0 || hasHookRun ? [] : [`The command left no turn of ${titles} in ${home.user}.`]),
  ];
}
