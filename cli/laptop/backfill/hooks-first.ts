// Gemini CLI and Cursor give a turn one id in their hooks and another in their transcript. The server tells that the
// two are one turn only if the hooks' events are in its store by then. So those go first, and a turn whose events may
// come later is left for the next run.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { spoolFor } from "../../../hook/spool/layout.ts";
import type { Config } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import type { Transcript } from "../../../hook/transcripts/index.ts";
import { type AgentName, tableOf } from "../../../schema/agents/index.ts";
import type { TranscriptTurn } from "../../../schema/transcript-turn.ts";
import { flush } from "../flush.ts";

/** An agent runs its hook within this long of writing a turn's last record. */
const HOOK_LAG_MS = 1500;
/** The server stores a prompt or response that came alone 30 s after its stop, or without a stop after its usual TTL. */
const STORED_AFTER_STOP_MS = 33_000;
const STORED_WITHOUT_STOP_MS = 62 * 60_000;

export async function storeHookEvents(home: Home, config: Config, transcripts: readonly Transcript[]): Promise<void> {
  const matched = transcripts.filter(({ format }) => tableOf(format.agent)?.transcriptMatch);
  if (matched.some(({ modifiedAt }) => Math.abs(Date.now() - modifiedAt) < HOOK_LAG_MS)) await sleep(HOOK_LAG_MS);
  try {
    await flush(home, {});
  } catch (error) {
    throw new Error(`The back-fill did not start, since what the hooks captured must go first. ${errorMessage(error)}`);
  }
  if (!matched.some(({ format }) => format.agent in config.agents && sendsHalvesApart(format.agent))) return;
  // The queue's folder changes with each event that is sent.
  const { mtimeMs, birthtimeMs } = fs.statSync(spoolFor(home, config.url).queue);
  const waitMs = STORED_AFTER_STOP_MS - Math.max(0, Date.now() - mtimeMs);
  if (mtimeMs === birthtimeMs || waitMs <= 0) return;
  console.error(`Waiting ${Math.ceil(waitMs / 1000)} s for the server to store the latest events.`);
  await sleep(waitMs);
}

/** `modifiedAt` is from before `storeHookEvents`. */
export function hooksMayFollow(turn: TranscriptTurn, { path, modifiedAt }: Transcript): boolean {
  if (!tableOf(turn.agent)?.transcriptMatch) return false;
  const mayLackStop = sendsHalvesApart(turn.agent) && turn.origin === "user" && turn.stop_status === null;
  if (!turn.finished || (mayLackStop && Date.now() - modifiedAt < STORED_WITHOUT_STOP_MS)) return true;
  return fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs !== modifiedAt;
}

function sendsHalvesApart(agent: AgentName): boolean {
  const events = Object.values(tableOf(agent)?.events ?? {});
  return events.some((roles) => roles.includes("prompt") && !roles.includes("response"));
}
