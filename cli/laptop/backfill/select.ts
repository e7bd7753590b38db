// Reads a laptop's history, and gives the details of each turn that may be sent.
import fs from "node:fs";
import { setImmediate as nextTick } from "node:timers/promises";
import { buildDetails, turnExclusionFor } from "../../../hook/details/build.ts";
import { readConversation } from "../../../hook/details/conversation.ts";
import { ExcludedTurns } from "../../../hook/spool/excluded-turns.ts";
import { allSpools, type Spool, spoolFor } from "../../../hook/spool/layout.ts";
import type { Config } from "../../../hook/system/config.ts";
import { followLinks } from "../../../hook/system/disk/files.ts";
import { withParents } from "../../../hook/system/disk/parents.ts";
import { type Repository, readRepository } from "../../../hook/system/git/repository.ts";
import type { Home } from "../../../hook/system/home.ts";
import { wasPaused } from "../../../hook/system/pauses.ts";
import {
  possibleWorkspaces,
  readHistory,
  readTurns,
  type Transcript,
  type TranscriptReport,
} from "../../../hook/transcripts/index.ts";
import { tableOf } from "../../../schema/agents/index.ts";
import type { TranscriptTurn } from "../../../schema/transcript-turn.ts";
import type { TurnDetails } from "../../../schema/turn-details.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { hooksMayFollow } from "./hooks-first.ts";
import { estimateTimes, type TurnTime } from "./times.ts";

/** How far the reading has come, and the turns and files that it has left out. */
export class Tally {
  bytes = 0;
  excluded = 0;
  /** The part of `excluded` whose workspace is unknown. */
  unknownWorkspace = 0;
  paused = 0;
  running = 0;
  readonly unreadable: { transcript: Transcript; report: TranscriptReport }[] = [];
}

export type Selection = { home: Home; config: Config; transcripts: readonly Transcript[]; since: number };

export async function* selectTurns(selection: Selection, tally: Tally): AsyncGenerator<TurnDetails> {
  const { home, config, transcripts, since } = selection;
  const spool = spoolFor(home, config.url);
  const exclusionOf = turnExclusionFor(home, config.exclude);
  const excludedLive = allSpools(home).map((spool) => new ExcludedTurns(spool));
  // A turn that lacks its hooks' id could be any that was excluded in its conversation.
  const mayHaveBeenExcluded = ({ agent, conversation_id, hooks_know_id }: TranscriptTurn): boolean =>
    !hooks_know_id && excludedLive.some((turns) => turns.hasConversation(agent, conversation_id));
  const estimatesOf = rememberLast(estimateFile);
  const workspacesOf = rememberLast(possibleWorkspaces);
  const repositories = new Map<string | null, Repository | null>([[null, null]]);
  for (const item of readHistory(transcripts)) {
    // Reading is synchronous, and a request may be under way.
    await nextTick();
    const { transcript } = item;
    if ("report" in item) {
      tally.bytes += transcript.bytes;
      if (item.report.problem && item.report.problem !== "missing") tally.unreadable.push(item);
      continue;
    }
    const { turn } = item;
    const time = recordedTime(turn) ?? estimatesOf(transcript).get(turn.generation_id);
    if (time && time.latest < since) continue;
    const exclusion = exclusionOf(turn, turn.cwd === null ? workspacesOf(transcript) : []);
    if (exclusion || mayHaveBeenExcluded(turn)) {
      tally.excluded++;
      if (exclusion === "unknown_workspace") tally.unknownWorkspace++;
    } else if (time && wasPaused(home, time.earliest, time.latest)) tally.paused++;
    else if (!time || hooksMayFollow(turn, transcript)) tally.running++;
    else {
      if (turn.cwd !== null && !repositories.has(turn.cwd)) {
        repositories.set(turn.cwd, await pastRepository(home, turn.cwd));
      }
      const timed = { ...turn, started_at: new Date(time.at).toISOString() };
      const repository = repositories.get(turn.cwd) ?? null;
      yield buildDetails(timed, { repository, tools: config.tools, generationId: hooksIdOf(spool, turn) });
    }
  }
}

/** The server finds only exchanges that are in its store, and a recent one may still wait in its object. */
function hooksIdOf(spool: Spool, { agent, conversation_id, generation_id }: TranscriptTurn): string | undefined {
  if (!tableOf(agent)?.transcriptMatch) return undefined;
  const { turns } = readConversation(spool, { agent, conversationId: conversation_id, generationId: null });
  return turns.find(({ hooks, transcriptId }) => hooks && transcriptId === generation_id)?.id;
}

function recordedTime({ started_at, ended_at }: TranscriptTurn): TurnTime | null {
  if (ended_at === null) return null;
  const at = Date.parse(started_at ?? ended_at);
  return { at, earliest: at, latest: Date.parse(ended_at) };
}

/** A turn's span depends on the turns after it, so the file is read once more, for its times alone. */
function estimateFile(transcript: Transcript): Map<string, TurnTime | undefined> {
  const turns = Array.from(readTurns(transcript), ({ generation_id, started_at }) => ({ generation_id, started_at }));
  const named = turns.map(({ started_at }) => (started_at === null ? null : Date.parse(started_at)));
  const times = estimateTimes(named, transcript);
  return new Map(turns.map(({ generation_id }, index) => [generation_id, times[index]]));
}

/** A deleted folder belongs to the repository that it lay in, unless that is the home folder with its dotfiles. */
async function pastRepository(home: Home, folder: string): Promise<Repository | null> {
  const nearest = withParents(folder).find((parent) => fs.existsSync(parent));
  const repository = nearest ? await readRepository(nearest) : null;
  if (!repository || (nearest !== folder && repository.root === normalizePath(followLinks(home.user)))) return null;
  return { ...repository, branch: null, head: null };
}

function rememberLast<Value>(work: (transcript: Transcript) => Value): (transcript: Transcript) => Value {
  let last: { transcript: Transcript; value: Value } | undefined;
  return (transcript) => {
    if (last?.transcript !== transcript) last = { transcript, value: work(transcript) };
    return last.value;
  };
}
