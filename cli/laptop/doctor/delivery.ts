// The links beyond the laptop, and what waits for them.
import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "../../../hook/send/connection.ts";
import { countWaiting, describeHeld, describeOtherSpools } from "../../../hook/spool/backlog.ts";
import { SPOOL_LIMIT_BYTES } from "../../../hook/spool/bound.ts";
import { type Spool, spoolFor } from "../../../hook/spool/layout.ts";
import { type DropCause, readRecord } from "../../../hook/spool/record.ts";
import { tallyRefusals } from "../../../hook/spool/refusals.ts";
import type { Config } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { networkFromEnvironment } from "../../../hook/system/http/network.ts";
import { counted } from "../../../hook/system/wording.ts";
import { DEFAULT_AGENT } from "../../../schema/agents/index.ts";
import { ADMIN_TOKEN_WARNING, checkServer } from "../install/check-server.ts";
import { describeParked } from "../install/waiting-events.ts";
import { type Finding, fault, note, ok } from "./finding.ts";

/** The server answers an empty prompt, and keeps nothing of it. */
const EMPTY_PROMPT = '{"hook_event_name":"beforeSubmitPrompt","generation_id":"turnlog-doctor","prompt":""}';
const PAST_THE_BOUND = `dropped when the spool passed ${SPOOL_LIMIT_BYTES / 2 ** 30} GiB`;
const DROP_WORDING: Record<DropCause, string> = {
  activity: `of activity (edits, tool calls, subagents, details) ${PAST_THE_BOUND}`,
  refused: `that had been refused ${PAST_THE_BOUND}`,
  turn: `of prompts, responses and stops ${PAST_THE_BOUND}`,
  excluded: "not sent, from excluded workspaces",
  unknown_workspace: "not sent, since --exclude is set and no workspace could be read",
  paused: "not sent, from turns that began during a pause",
  expired: "ignored by the server as older than its retention (if they were recent, check this laptop's clock)",
};

export async function* checkDelivery(home: Home, config: Config): AsyncGenerator<Finding> {
  const spool = spoolFor(home, config.url);
  const findings = await checkIngest(config, spool);
  yield* findings;
  const isReached = findings.every(({ level }) => level !== "fault");
  yield await checkBacklog(spool, isReached);
  for (const { count, code, detail } of tallyRefusals(spool)) {
    const advice = `"turnlog flush --refused" tries again; or delete the files in ${spool.refused}.`;
    yield note(`${counted(count, "event")} refused (${code}): ${detail} ${advice}`);
  }
  for (const [cause, { count, last_at }] of Object.entries(readRecord(spool).dropped)) {
    yield note(`${counted(count, "event")} ${DROP_WORDING[cause as DropCause]}, the last at ${last_at}.`);
  }
  yield* [describeHeld(spool) ?? [], describeParked(spool), describeOtherSpools(home, config.url)].flat().map(note);
}

async function checkIngest(config: Config, spool: Spool): Promise<Finding[]> {
  const unsaved = Object.keys(networkFromEnvironment()).filter((name) => !(name in config.network));
  const connection = new Connection(config);
  try {
    const { name, scope, upgradeAdvice } = await checkServer(config);
    const posting = { agent: DEFAULT_AGENT, capturedAt: Date.now(), bytes: Buffer.from(EMPTY_PROMPT) };
    const verdict = await connection.post(posting, countWaiting(spool));
    if (verdict.kind !== "acknowledged") return [fault(verdict.kind === "failed" ? verdict.cause : verdict.detail)];
    const findings = [ok(`${config.url} takes events with the token "${name}"`)];
    if (upgradeAdvice) findings.push(fault(upgradeAdvice));
    if (scope === "admin") findings.push(note(ADMIN_TOKEN_WARNING));
    if (unsaved.length > 0 && config.url.startsWith("https:")) {
      findings.push(
        note(`This shell sets ${unsaved.join(", ")}, which an editor may lack. "turnlog install" keeps it.`),
      );
    }
    return findings;
  } catch (error) {
    return [fault(errorMessage(error))];
  } finally {
    connection.close();
  }
}

async function checkBacklog(spool: Spool, isServerReached: boolean): Promise<Finding> {
  const before = countWaiting(spool);
  // The test event has prompted the sender to try again, so an old failure gets a moment to clear.
  for (let waitedMs = 0; isServerReached && waitedMs < 4000 && readRecord(spool).failure; waitedMs += 100) {
    await sleep(100);
  }
  const waiting = countWaiting(spool);
  const { failure } = readRecord(spool);
  if (waiting === 0) return ok("No events are waiting");
  const backlog = `Backlog: ${counted(waiting, "event")} waiting.`;
  if (!failure || !isServerReached || waiting < before) return note(`${backlog} "turnlog flush" sends at once.`);
  return fault(`${backlog} The sender last failed at ${failure.at}: ${failure.cause} Then run "turnlog flush".`);
}
