import { posix } from "node:path";
import type { Attachment, StopStatus, ToolCall } from "../../../schema/event.ts";
import {
  combineUsage,
  contextStepOf,
  joinAlike,
  type ModelUsage,
  sumUsage,
  type TranscriptUsage,
} from "../../../schema/model-usage.ts";
import type { TranscriptMessage } from "../../../schema/transcript-turn.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import type { HistoryTurn } from "../history.ts";
import type { Edit } from "./edits.ts";
import { asDollars } from "./values.ts";
import { WrittenCode } from "./written-code.ts";

type Identity = "agent" | "generation_id" | "conversation_id" | "origin";
type Provenance = "agent_version" | "hooks_know_id" | "copied" | "planned_in" | "cursor" | "contentKeys";
type Details = "model" | "usage_estimated" | "cwd" | "branch" | "repo";
/** The fields that a reader sets itself. */
export type TurnFacts = Pick<HistoryTurn, Identity> & Partial<Pick<HistoryTurn, Provenance | Details>>;

/** What a model call's price depends on, as far as the agent records it. */
export type CallFacts = {
  /** By default the turn's `model`, as it is when the call is told. */
  model?: string | null;
  provider?: string | null;
  /** The speed or the service tier, in the agent's own word. */
  tier?: string | null;
  /** The agent's own figure for this call. Agents write 0 for a model that they have no price for, so 0 is unknown. */
  costUsd?: unknown;
  /** The counts are those of several calls, so they do not tell the size of any. */
  isSum?: boolean;
  /** For such a sum: the input of its largest call, if that is known. */
  callSize?: number | undefined;
};

type Call = CallFacts & { usage: TranscriptUsage };

type Iteration = {
  /** By the call's id, since agents record one call several times. */
  calls: Map<unknown, Call>;
  files: Set<string>;
  /** The last message, unless a tool call came after it. */
  answer: TranscriptMessage | null;
  hasWork: boolean;
  endedAt: number | null;
};

type Tool = { call: ToolCall; startedAt: number | null; edits: readonly Edit[]; hasEnded: boolean };

/** What one turn may hold of prompts, and of messages. It is ten times what the server keeps of either. */
const TEXT_CHARACTERS = 8_000_000;
const PATH_CHARACTERS = 4096;
const PLAIN_TIERS = ["standard", "default", "auto"];

/** For a call of which the agent records only some counts. */
export const UNKNOWN_USAGE: TranscriptUsage = {
  input_tokens: null,
  output_tokens: null,
  cache_read_tokens: null,
  cache_write_tokens: null,
  cache_write_1h_tokens: null,
};

/** Gathers one turn. A reader tells it what happened, in order, and only what it is told can leave the reader. */
export class TurnBuilder {
  readonly facts: TurnFacts;
  readonly startedAt: number | null;
  #now: number | null;
  #status: StopStatus | null = null;
  #current: Iteration = newIteration();
  readonly #iterations: Iteration[] = [this.#current];
  readonly #prompts: string[] = [];
  readonly #messages: TranscriptMessage[] = [];
  readonly #attachments = new Map<unknown, Attachment>();
  readonly #tools = new Map<unknown, Tool>();
  readonly #folders = new Set<string>();
  readonly #written = new WrittenCode();
  #promptCharacters = 0;
  #messageCharacters = 0;
  #hasDroppedMessages = false;

  constructor(facts: TurnFacts, startedAt: number | null) {
    this.facts = facts;
    this.startedAt = startedAt;
    this.#now = startedAt;
  }

  /** Whether the model has done anything yet. */
  get hasWork(): boolean {
    return this.#iterations.length > 1 || this.#current.hasWork;
  }

  get hasPrompt(): boolean {
    return this.#prompts.length > 0;
  }

  get status(): StopStatus | null {
    return this.#status;
  }

  /** How long the turn has lasted so far. */
  get durationMs(): number {
    return (this.#now ?? 0) - (this.startedAt ?? 0);
  }

  /** Sets the time of the calls that follow. It never goes back. */
  at(time: number | null): this {
    if (time !== null && (this.#now === null || time > this.#now)) this.#now = time;
    return this;
  }

  /** A folder in which the turn worked, besides the one in which it began. */
  visit(folder: string): void {
    if (folder !== "") this.#folders.add(folder);
  }

  ask(text: string): void {
    if (!/\S/.test(text) || this.#promptCharacters > TEXT_CHARACTERS) return;
    this.#prompts.push(text);
    this.#promptCharacters += text.length;
  }

  attach(type: string, path: string | null): void {
    const file_path = path ? (this.#absolute(path) ?? path.slice(0, PATH_CHARACTERS)) : null;
    this.#attachments.set(file_path ?? Symbol(), { type, file_path });
  }

  say(text: string): void {
    if (!/\S/.test(text)) return;
    this.#work();
    this.#current.answer = { text, ends_stop: false, iteration: this.#iterations.length - 1 };
    this.#messages.push(this.#current.answer);
    this.#messageCharacters += text.length;
    while (this.#messageCharacters > TEXT_CHARACTERS && this.#messages.length > 1) {
      this.#messageCharacters -= this.#messages.shift()?.text.length ?? 0;
      this.#hasDroppedMessages = true;
    }
  }

  /** The last message is not an answer: a tool call is on its way. */
  expectMore(): void {
    this.#current.answer = null;
  }

  /**
   * Counts a model call. If it is recorded several times under one id, the highest of each count and the last facts are
   * kept.
   */
  spend(callId: string | null, usage: TranscriptUsage, facts: CallFacts = {}): void {
    this.#current.hasWork = true;
    // No call is free, so counts that could not be read stay unknown.
    if (!usage.input_tokens && !usage.output_tokens) return;
    const known = this.#current.calls.get(callId);
    this.#current.calls.set(callId ?? Symbol(), {
      ...facts,
      model: facts.model ?? this.facts.model,
      usage: known ? combineUsage(known.usage, usage, Math.max) : usage,
    });
  }

  /** `edits` count only if the call succeeds. */
  startTool(id: string | null, name: string | null, edits: readonly Edit[] = []): void {
    if (this.#tools.has(id)) return;
    this.#work();
    this.#current.answer = null;
    this.#tools.set(id ?? Symbol(), {
      call: { name, duration_ms: null, failed: false },
      startedAt: this.#now,
      edits,
      hasEnded: false,
    });
  }

  toolName(id: string | null): string | null {
    return this.#tools.get(id)?.call.name ?? null;
  }

  isToolRunning(id: string | null): boolean {
    return this.#tools.get(id)?.hasEnded === false;
  }

  /** Only the first end of a call counts. `edits` take the place of those that it started with. */
  endTool(id: string | null, failed: boolean, edits?: readonly Edit[]): void {
    const tool = this.#tools.get(id);
    if (!tool || tool.hasEnded) return;
    tool.hasEnded = true;
    tool.call.failed = failed;
    if (this.#now !== null && tool.startedAt !== null) tool.call.duration_ms = this.#now - tool.startedAt;
    if (!failed) this.edit(edits ?? tool.edits);
    tool.edits = [];
  }

  /** Edits that are known to have been made. */
  edit(edits: readonly Edit[]): void {
    for (const edit of edits) {
      const absolute = this.#absolute(typeof edit === "string" ? edit : edit.path);
      if (!absolute) continue;
      this.#current.files.add(absolute);
      this.#written.add(absolute, typeof edit === "string" ? [] : edit.changes);
    }
  }

  /** The turn is over, unless more work follows. Nothing completes a turn that was interrupted or has failed. */
  stop(status: StopStatus): void {
    const isSentBack = this.#iterations.length > 1 && !this.#current.hasWork;
    if (status !== "completed" || (this.#status === null && !isSentBack)) this.#status = status;
  }

  /** The agent stopped, and a hook sent it back to work. */
  sendBack(): void {
    if (!this.#current.hasWork) return;
    if (this.#current.answer) this.#current.answer.ends_stop = true;
    this.#current.endedAt = this.#now;
    this.#current = newIteration();
    this.#iterations.push(this.#current);
    this.#status = null;
  }

  /** `isOver` says that nothing more will come. A turn whose last act is a message has then completed. */
  build(isOver: boolean): HistoryTurn {
    const { answer } = this.#current;
    const status = this.#status ?? (isOver && answer ? "completed" : null);
    if (answer) answer.ends_stop = status === "completed";
    this.#current.endedAt = this.#now;
    const { facts } = this;
    const iterations = this.#iterations
      .filter(({ hasWork }) => hasWork)
      .map(({ calls, files, endedAt }) => {
        const usage_by_model = byModel(calls.values(), facts.model ?? null);
        return {
          usage: sumUsage(usage_by_model),
          usage_by_model,
          files_edited: [...files].sort(),
          ended_at: iso(endedAt),
        };
      });
    const usage_by_model = joinAlike(iterations.flatMap((iteration) => iteration.usage_by_model));
    return {
      agent: facts.agent,
      agent_version: facts.agent_version ?? null,
      generation_id: facts.generation_id,
      hooks_know_id: facts.hooks_know_id ?? false,
      conversation_id: facts.conversation_id,
      copied: facts.copied ?? false,
      origin: facts.origin,
      planned_in: facts.planned_in ?? null,
      prompts: this.#prompts,
      attachments: [...this.#attachments.values()],
      messages: this.#messages,
      messages_dropped: this.#hasDroppedMessages,
      iterations,
      model: facts.model ?? null,
      usage: sumUsage(usage_by_model),
      usage_by_model,
      usage_estimated: facts.usage_estimated ?? false,
      files_edited: [...new Set(this.#iterations.flatMap(({ files }) => [...files]))].sort(),
      tool_calls: Array.from(this.#tools.values(), ({ call }) => call),
      started_at: iso(this.startedAt),
      ended_at: iso(this.#now),
      stop_status: status,
      finished: isOver || status !== null,
      cwd: facts.cwd ? normalizePath(facts.cwd) : null,
      branch: facts.branch ?? null,
      repo: facts.repo ?? null,
      cursor: facts.cursor ?? null,
      endsInMessage: answer !== null,
      folders: [...new Set([facts.cwd || [], [...this.#folders]].flat().map(normalizePath))],
      contentKeys: facts.contentKeys ?? [],
      written: this.#written,
    };
  }

  #work(): void {
    this.#current.hasWork = true;
    this.#status = null;
  }

  /** Null for what is no path, and for a relative one in an unknown folder. */
  #absolute(path: string): string | null {
    if (path === "" || path.length > PATH_CHARACTERS || path.includes("\n")) return null;
    const { cwd } = this.facts;
    const isAbsolute = /^(\/|\\\\|[a-z]:[\\/])/i.test(path);
    if (!isAbsolute && !cwd) return null;
    const whole = normalizePath(isAbsolute ? path : `${cwd}/${path}`);
    // A network share keeps its two leading slashes.
    return (whole.startsWith("//") && cwd !== "/" ? "/" : "") + posix.normalize(whole);
  }
}

function newIteration(): Iteration {
  return { calls: new Map(), files: new Set(), answer: null, hasWork: false, endedAt: null };
}

function byModel(calls: Iterable<Call>, turnsModel: string | null): ModelUsage[] {
  return joinAlike(
    Array.from(calls, ({ usage, model, provider = null, tier, costUsd, isSum, callSize }) => ({
      ...usage,
      model: model ?? turnsModel,
      provider,
      tier: tier && !PLAIN_TIERS.includes(tier) ? tier : null,
      context_over: contextStepOf(callSize ?? (isSum ? 0 : usage.input_tokens)),
      agent_cost_usd: asDollars(costUsd),
    })),
  );
}

function iso(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}
