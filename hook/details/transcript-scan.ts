// One scan of a transcript and of git, after an event. It queues the details that are new.
import { dirname, sep } from "node:path";
import { tableOf } from "../../schema/agents/index.ts";
import { shortDigest } from "../../schema/short-digest.ts";
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import { TURN_DETAILS_EVENT, type TurnDetails } from "../../schema/turn-details.ts";
import type { Config } from "../system/config.ts";
import { followLinks } from "../system/disk/files.ts";
import type { Repository } from "../system/git/repository.ts";
import { agentFolders, checkTranscript, readTurn, type Transcript } from "../transcripts/index.ts";
import { buildDetails, checkoutOf, workingRoot } from "./build.ts";
import { type Conversation, type KnownTurn, noteTimes } from "./conversation.ts";
import type { HookEvent } from "./hook-event.ts";
import { type NeighbourSearch, subagentTurns, turnsWithoutHooks, unannouncedTurns } from "./neighbours.ts";
import { findOwnTurn, type OwnTurn } from "./own-turn.ts";
import { Permission, type Restrictions } from "./permission.ts";

/** A lagging transcript is waited for in silence, then what it has is sent, and in the end it is given up on. */
export type Stage = "waiting" | "settled" | "last";

export type ScanContext = Restrictions & {
  config: Config;
  /** A folder's repository. `branch` and `head` are null unless it was read soon after the given time. */
  repositoryAsOf: (folder: string, time: number) => Promise<Repository | null>;
  queue: (details: TurnDetails, event: HookEvent) => void;
};

/** Turns without hooks are looked for this far back. */
const LOOK_BACK_MS = 24 * 60 * 60_000;
export const MOST_ROOTS = 32;

export class TranscriptScan {
  readonly #context: ScanContext;
  readonly #event: HookEvent;
  readonly #conversation: Conversation;
  readonly #permission: Permission;
  readonly #since: number;
  readonly #stage: Stage;

  /** `since` is when the agent was set up. The scan changes `conversation`. */
  constructor(context: ScanContext, event: HookEvent, conversation: Conversation, since: number, stage: Stage) {
    this.#context = context;
    this.#event = event;
    this.#conversation = conversation;
    this.#permission = new Permission(context, event, conversation, since);
    this.#since = since;
    this.#stage = stage;
  }

  /** While this stays the same, another scan would find the same. */
  state(): string {
    const { transcriptPath, subagentPath, generationId } = this.#event;
    const files = [transcriptPath, subagentPath].map((path) => this.#check(path));
    const sizes = files.map((file) => (typeof file === "object" ? [file?.bytes, file?.modifiedAt] : file));
    return JSON.stringify([this.#stage, sizes, this.#conversation.turns.find(({ id }) => id === generationId)?.hooks]);
  }

  /** Returns whether the event needs no further scan. */
  async run(): Promise<boolean> {
    const [event, conversation] = [this.#event, this.#conversation];
    const file = this.#check(transcriptPathOf(event));
    const known = conversation.turns.find(({ id }) => id === event.generationId);
    const readFrom = this.#readFrom();
    const own = known && event.ends === "turn" ? this.#sendOwnTurn(file, known) : null;
    if (own && !own.isDone && this.#stage === "waiting") return false;
    if (file === null || file === "missing") return own?.isDone ?? (file === null || event.ends !== "session");
    if (event.isSubagent) return own?.isDone ?? true;
    const from = own?.turn && known ? Math.min(readFrom, known.from) : readFrom;
    const isOver = await this.#sendNeighbours(file, from);
    if (known && own?.isDone) conversation.readFrom = Math.max(conversation.readFrom ?? 0, known.from);
    return own?.isDone ?? isOver;
  }

  #sendOwnTurn(file: Transcript | "missing" | null, known: KnownTurn): OwnTurn & { isDone: boolean } {
    const [event, stage] = [this.#event, this.#stage];
    const absent = {
      turn: null,
      isWhole: file === null,
      report: { problem: null, agentVersion: null, unknownRecords: 0 },
    };
    const wanted = { event, known, conversation: this.#conversation, isLastTry: stage === "last" };
    const own = file === null || file === "missing" ? absent : findOwnTurn(file, wanted);
    const { turn, isWhole } = own;
    if (!isWhole && stage === "waiting") return { ...own, isDone: false };
    if (turn) noteTimes(known, turn);
    if (!this.#permission.allowsTurn(known, turn)) return { ...own, isDone: true };

    const problem = turn || isWhole ? null : this.#problemOf(own.report, known);
    const roots = event.roots.slice(0, MOST_ROOTS);
    const root = workingRoot(roots, [...(turn?.files_edited ?? []), ...(known.editedFiles ?? [])]);
    const repository = known.git?.repositories[roots.indexOf(root ?? "")] ?? null;
    const context = {
      repository,
      tools: this.#context.config.tools,
      generationId: known.id,
      userEmail: event.userEmail,
    };
    const base = turn ? buildDetails(turn, { ...context, ...(roots.length > 0 && { roots }) }) : this.#bare(known.id);
    const checkout = checkoutOf(repository, root);
    const details = { ...base, agent: event.agent, conversation_id: event.conversationId, checkout, problem };
    if (turn || checkout || problem) this.#queue(details, [checkout, problem]);
    // A follow-up can end with the same words as the stop before it, so that a lagging file looks whole.
    return { ...own, isDone: problem !== null || (isWhole && !(turn && event.isFollowUp && stage === "waiting")) };
  }

  /** Returns whether all that the event tells of was there. */
  async #sendNeighbours(file: Transcript, readFrom: number): Promise<boolean> {
    const event = this.#event;
    const [conversation, permission] = [this.#conversation, this.#permission];
    const search: NeighbourSearch = {
      event,
      file,
      conversation,
      permission,
      since: this.#since,
      readFrom,
      isSettled: this.#stage !== "waiting",
    };
    const hasTimes = tableOf(event.agent)?.transcriptMatch !== "text";
    // A later turn may have moved the head by now.
    const isLatest = event.ends !== "turn";
    const isOver = await this.#sendEach(hasTimes ? unannouncedTurns(search) : turnsWithoutHooks(search), isLatest);
    if (isOver === false && search.isSettled) {
      const { problem, agentVersion } = readTurn(file);
      if (problem === "not_understood" || problem === "unreadable") {
        const details = this.#bare(event.conversationId ?? "");
        this.#queue({ ...details, problem: { cause: problem, agent_version: agentVersion ?? event.agentVersion } }, []);
        return true;
      }
    }
    if (event.ends === null) return true;
    // A compaction also ends as a subagent, and names a file that is never written.
    const named = event.ends === "subagent" ? this.#check(event.subagentPath) : null;
    const isNamedOver = await this.#sendEach(subagentTurns(search, named === "missing" ? null : named), true);
    return isOver !== false && isNamedOver && (named !== "missing" || search.isSettled);
  }

  async #sendEach<Result>(turns: Generator<TranscriptTurn, Result>, isLatest: boolean): Promise<Result> {
    const { config, repositoryAsOf } = this.#context;
    const { userEmail, at } = this.#event;
    for (let step = turns.next(); ; step = turns.next()) {
      if (step.done) return step.value;
      const turn = step.value;
      if (this.#conversation.sent.includes(digestOf(turn.generation_id, turn))) continue;
      const hasOwnFolder = turn.cwd !== null && (turn.ended_at !== null || this.#event.roots.length === 0);
      const roots = hasOwnFolder ? [turn.cwd ?? ""] : this.#event.roots.slice(0, MOST_ROOTS);
      const root = workingRoot(roots, turn.files_edited);
      const endedAt = isLatest ? Date.parse(turn.ended_at ?? "") || at : 0;
      const repository = root === null ? null : await repositoryAsOf(root, endedAt);
      this.#queue(buildDetails(turn, { repository, tools: config.tools, roots, userEmail }), [], turn);
    }
  }

  /** Queues details unless their transcript, and each of `alsoNew`, were sent before. */
  #queue(details: TurnDetails, alsoNew: unknown[], turn: TranscriptTurn | null = details.transcript): void {
    const { sent } = this.#conversation;
    const id = details.generation_id;
    const digests = [digestOf(id, turn), ...alsoNew.map((part) => shortDigest(JSON.stringify([id, part])))];
    const unsent = [...new Set(digests)].filter((each) => !sent.includes(each));
    if (unsent.length === 0) return;
    this.#context.queue(details, this.#event);
    sent.push(...unsent);
  }

  #problemOf(report: OwnTurn["report"], { hooks }: KnownTurn): TurnDetails["problem"] {
    const agent_version = report.agentVersion?.slice(0, 256) ?? this.#event.agentVersion;
    if (report.problem && report.problem !== "missing") return { cause: report.problem, agent_version };
    // A turn that was cut short before any answer may never have been written.
    if (this.#stage !== "last" || !hooks?.answer) return null;
    return { cause: report.unknownRecords > 0 ? "not_understood" : "missing", agent_version };
  }

  #bare(generation_id: string): TurnDetails {
    const { agent, conversationId: conversation_id, userEmail: user_email, roots } = this.#event;
    const named = { agent, generation_id, conversation_id, user_email, workspace_roots: roots.slice(0, MOST_ROOTS) };
    return { hook_event_name: TURN_DETAILS_EVENT, ...named, transcript: null, checkout: null, problem: null };
  }

  /** An agent with a hook for each prompt has had no turn to send before the first of those. */
  #readFrom(): number {
    const { readFrom, turns } = this.#conversation;
    const hasPromptHook = tableOf(this.#event.agent)?.transcriptMatch === undefined;
    const first = turns.find(({ hooks }) => hooks?.hasPrompt);
    const lookBack = Math.max(this.#since, this.#event.at - LOOK_BACK_MS);
    if (hasPromptHook) return readFrom ?? first?.from ?? this.#event.at;
    return Math.max(readFrom ?? 0, lookBack);
  }

  /** Null for what must not be read. */
  #check(path: string | null): Transcript | "missing" | null {
    const { config, home } = this.#context;
    const { agent } = this.#event;
    if (path === null || !config.transcripts) return null;
    // The sender may have been started by an agent that lacks the variable which moved this one's folder.
    const registered = config.agents[agent]?.map(({ settings_file }) => dirname(settings_file)) ?? [];
    const folders = [...agentFolders(agent, home.user, process.env), ...registered];
    const found = checkTranscript(agent, path, folders);
    const isAtHome = [...folders, ...folders.map(followLinks)].some((folder) => path.startsWith(folder + sep));
    return found === "foreign" || (found === "missing" && !isAtHome) ? null : found;
  }
}

/** A subagent that has hooks of its own has a file of its own too. */
export function transcriptPathOf({ ends, subagentPath, transcriptPath }: HookEvent): string | null {
  return (ends === "turn" && subagentPath) || transcriptPath;
}

/** Leaves out what the record that closes a turn changes. */
function digestOf(id: string, turn: TranscriptTurn | null): string {
  const { prompts, messages, usage, files_edited, stop_status } = turn ?? {};
  const sizes = messages?.map(({ text, ends_stop }) => [text.length, ends_stop]);
  return shortDigest(JSON.stringify([id, prompts?.length, sizes, usage, files_edited?.length, stop_status]));
}
