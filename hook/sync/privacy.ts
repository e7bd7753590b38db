// May it leave the laptop? This is the one rule, for hooks' events, for details and for a back-fill.
//
// A turn that a person began is judged together with those that it led to: its subagents, compactions and notices. A
// subagent's task quotes its parent, and the parent's answer tells of the subagent's work. So if any of them touched an
// excluded folder, all stay. A pause holds back the turn that it touched, and those that this led to.
import { posix } from "node:path";
import { anyIn, type ExcludedTurns } from "../spool/excluded-turns.ts";
import type { Pause } from "../system/pauses.ts";
import type { Exclusions } from "./exclusions.ts";
import type { Turn } from "./link.ts";
import { type Conversation, LONGEST_TURN_MS, type LoggedTurn } from "./log.ts";

export type Privacy = {
  /** Null when none is set. */
  exclusions: Exclusions | null;
  excludedTurns: Pick<ExcludedTurns, "has">;
  pauses: readonly Pause[];
};

/** The strongest first. */
const VERDICTS = [
  "excluded",
  /** There are exclusions, and nothing tells where it worked. */
  "unknown_workspace",
  /** It began during a pause. */
  "paused",
  /** There are exclusions, and it may yet edit a file there. */
  "undecided",
  /** A pause began while it ran. What its hooks captured outside that may go, and nothing of its history. */
  "partly_paused",
  "allowed",
] as const;
export type Verdict = (typeof VERDICTS)[number];

export type TurnEvidence = Pick<Turn, "logged" | "read"> & {
  /** Where its events say that it worked. Null stands for an event that names no workspace. */
  folders: readonly (string | null)[];
  /** It is over, and all that it edited is known. */
  isComplete: boolean;
};

/** `turns` are in the order in which they began. Returns the verdict on each. */
export function judgeTurns(conversation: Conversation, turns: readonly TurnEvidence[], privacy: Privacy): Verdict[] {
  const own = new Map(turns.map((each) => [each, judgeByExclusions(conversation, each, privacy)]));
  if (privacy.pauses.length === 0 && [...own.values()].every((verdict) => verdict === "allowed"))
    return [...own.values()];

  const typed = turns.filter(({ logged }) => logged.origin === "user" || logged.origin === "plan");
  const isTyped = new Set(typed);
  const parents = new Map(turns.map((each) => [each, isTyped.has(each) ? [] : possibleParents(each, typed)]));
  for (const [child, itsParents] of parents) {
    if (own.get(child) === "excluded") for (const parent of itsParents) own.set(parent, "excluded");
  }
  const verdicts = new Map<TurnEvidence, Verdict>();
  const verdictOf = (each: TurnEvidence): Verdict => {
    const known = verdicts.get(each);
    if (known) return known;
    const itsParents = parents.get(each) ?? [];
    const quoted = subagentQuotedBy(each, turns);
    const verdict = strongest([
      own.get(each) ?? "excluded",
      judgeByPauses(each.logged, itsParents, privacy.pauses),
      ...[...itsParents, ...(quoted ? [quoted] : [])].map(verdictOf),
    ]);
    verdicts.set(each, verdict);
    return verdict;
  };
  return turns.map(verdictOf);
}

/** For the folders of a turn, or of an event that belongs to none. Null stands for one that is unknown. */
export function judgeFolders(
  folders: readonly (string | null)[],
  repo: string | null,
  { exclusions }: Privacy,
): Verdict {
  if (folders.some((folder) => folder !== null && exclusions?.covers(folder, repo))) return "excluded";
  return exclusions && folders.includes(null) ? "unknown_workspace" : "allowed";
}

function judgeByExclusions({ agent, id }: Conversation, each: TurnEvidence, privacy: Privacy): Verdict {
  const { logged, read } = each;
  const { excludedTurns, exclusions } = privacy;
  // The history names this turn differently from the hooks, so it could be any excluded turn of its conversation.
  const isAnonymous = !logged.hooks && read !== null && !read.turn.hooks_know_id && logged.origin !== "subagent";
  if (excludedTurns.has(agent, logged.id) || (isAnonymous && excludedTurns.has(agent, anyIn(id)))) return "excluded";
  if (!exclusions) return "allowed";
  const { files_edited = [], attachments = [], repo = null, folders = [] } = read?.turn ?? {};
  const files = [...files_edited, ...attachments.flatMap(({ file_path }) => file_path ?? [])];
  const unknown = read && folders.length + each.folders.length === 0 ? [null] : [];
  const verdict = judgeFolders([...folders, ...each.folders, ...files.map(posix.dirname), ...unknown], repo, privacy);
  return verdict === "allowed" && !each.isComplete ? "undecided" : verdict;
}

function judgeByPauses(logged: LoggedTurn, parents: readonly TurnEvidence[], pauses: readonly Pause[]): Verdict {
  const overlaps = (from: number, to: number): boolean => pauses.some((pause) => pause.from <= to && from <= pause.to);
  // No hook runs for a prompt during a pause, so without a history a subagent's real parent may be unknown. That parent
  // could have begun at any time since the last known turn ended.
  const mayLackParent = logged.origin === "subagent" && logged.historyId === null;
  const from = mayLackParent
    ? Math.min(logged.from, parents.at(-1)?.logged.to ?? logged.from - LONGEST_TURN_MS)
    : logged.from;
  if (overlaps(from, logged.startedBy)) return "paused";
  return overlaps(logged.from, logged.to) ? "partly_paused" : "allowed";
}

/**
 * The turn that led to this one: the last typed turn that began before it. With inexact times, every turn that could be
 * that.
 */
function possibleParents(
  { logged: { from, startedBy }, read }: TurnEvidence,
  typed: readonly TurnEvidence[],
): TurnEvidence[] {
  const begun = typed.filter(({ logged }) => logged.from <= startedBy);
  // Without any time of its own, a subagent's file may well seem older than its parent's.
  if (begun.length === 0) return read?.turn.started_at === null ? [...typed] : [];
  const isSurelyEarlier = ({ logged, read }: TurnEvidence): boolean =>
    logged.startedBy <= from && (logged.hooks !== null || read?.turn.started_at !== null);
  return begun.slice(Math.max(0, begun.findLastIndex(isSurelyEarlier)));
}

/**
 * The notice that a subagent has ended quotes its answer, and can come turns later. A turn without a prompt, such as a
 * compaction, quotes nothing.
 */
function subagentQuotedBy({ logged, read }: TurnEvidence, turns: readonly TurnEvidence[]): TurnEvidence | undefined {
  if (logged.origin !== "system" || read?.turn.prompts.length === 0) return undefined;
  const ended = turns.filter((each) => each.logged.origin === "subagent" && each.logged.to <= logged.startedBy);
  return ended.sort((a, b) => a.logged.to - b.logged.to).at(-1);
}

function strongest(verdicts: readonly Verdict[]): Verdict {
  return VERDICTS.find((verdict) => verdicts.includes(verdict)) ?? "allowed";
}
