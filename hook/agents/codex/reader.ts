// Codex has had four formats. The oldest holds bare model items. The next wraps them and adds events, where a
// `user_message` opens a turn. Then came `task_started` with the hooks' turn id, and last items and usage records.
import type { JsonObject } from "../../../schema/decode.ts";
import { normalizeRepo } from "../../../schema/repo.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import type { HistoryTurn } from "../history.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import { TurnBuilder } from "../kit/turn-builder.ts";
import { asCount, asLabel, asObject, asText, asTime, insideTag } from "../kit/values.ts";
import { endTool, isInjected, startTool, takeFileChange, takePrompt, textOf, usageOf } from "./items.ts";

/** What a file's first record says of it. */
type Header = {
  thread: string;
  time: number | null;
  version: string | null;
  origin: Origin;
  isReview: boolean;
  provider: string | null;
  branch: string | null;
  repo: string | null;
};

export type Memory = {
  header: Header | null;
  /** In a fork that replays its parent's turns: the conversation of those. */
  replayedFrom: string | null;
  cwd: string;
  model: string | null;
  /** The service tier. It holds until a record changes it. */
  tier: string | null;
  /**
   * For making up ids where Codex has none: when the last turn began, and how many earlier ones began at the same time.
   */
  sameTime: { time: number; count: number };
  /** The running total in the last `token_count`, which is often written again unchanged. */
  lastTotal: string | null;
};

const WORK_EVENTS = ["agent_message", "AgentMessage", "FileChange", "patch_apply_end"];
const UUID_V7 = /^[\da-f]{8}-[\da-f]{4}-7/;
/** A fork writes its parent's turns out at once, and no real turn is as short. */
const REPLAYED_TURN_MS = 20;
/** `/import` copies another agent's conversation, with its tools' input and output as messages. */
const IMPORTED_TURN = "external-import-turn-";

export class RolloutReader implements Reader {
  readonly #scan: Scan<Memory>;
  readonly #memory: Memory;
  #turn: TurnBuilder | null = null;
  /**
   * Prompts, messages and usage can each appear in two types of record. A turn takes only the type that it meets first,
   * so that nothing counts twice.
   */
  #recordTypes: { prompt?: string; message?: string; usage?: string } = {};

  constructor(scan: Scan<Memory>) {
    this.#scan = scan;
    this.#memory = scan.memory;
  }

  take(record: JsonObject): void {
    const { type } = record;
    const payload = asObject(record.payload);
    const time = asTime(record.timestamp);
    if (type === "event_msg") this.#takeEvent(payload, time);
    else if (type === "response_item") this.#takeModelItem(payload, time);
    else if (type === "token_usage_record") {
      this.#spend("record", time, asLabel(payload.response_id), payload.usage, payload.model);
    } else if (type === "turn_context") this.#takeContext(payload);
    else if (type === "session_meta") this.#takeHeader(payload);
    else if (type === undefined && record.id && record.timestamp) this.#takeHeader(record);
    else if (typeof type === "string" && this.#memory.header && !record.payload) this.#takeBareItem(record);
    else if (!record.record_type && type !== "compacted" && type !== "world_state") this.#scan.unusedRecords++;
  }

  /**
   * A torn record may have been the next prompt, so the turn is closed. A running turn with an id can stay open: the
   * next one's id is in two records, and the other will open it.
   */
  takeFragment(text: string): void {
    const mayBePrompt = !/"type":"(response_item|token_count|agent_\w+)"/.test(text);
    if (this.#turn && (this.#turn.status !== null || (mayBePrompt && !this.#turn.facts.hooks_know_id)))
      this.#close(true);
  }

  end(isOver: boolean): void {
    this.#close(isOver);
    this.#scan.agentVersion = this.#memory.header?.version ?? null;
  }

  #close(isOver: boolean): void {
    const turn = this.#turn;
    this.#turn = null;
    if (!turn) return;
    const built = turn.build(isOver);
    const lacksPrompt = !turn.hasPrompt && built.attachments.length === 0;
    if (built.generation_id.startsWith(IMPORTED_TURN))
      this.#scan.omissions.add("has turns imported from another agent");
    else if (turn.hasWork || !lacksPrompt)
      this.#scan.turns.push(...this.#asStored(built, lacksPrompt, turn.durationMs));
  }

  /** Adjusts a turn that a fork replayed, or that one of Codex's helpers ran. Empty if it should be dropped. */
  #asStored(built: HistoryTurn, lacksPrompt: boolean, durationMs: number): HistoryTurn[] {
    const { header, replayedFrom } = this.#memory;
    const [madeAt, threadAt] = [timeInId(built.generation_id), timeInId(header?.thread ?? "")];
    if (replayedFrom && built.hooks_know_id && madeAt < threadAt) {
      // Its records have the time of the fork, so only its id tells when it ran.
      const at = new Date(madeAt).toISOString();
      const iterations = built.iterations.map((iteration) => ({ ...iteration, ended_at: at }));
      const origin = lacksPrompt ? "system" : "user";
      return [
        { ...built, copied: true, conversation_id: replayedFrom, origin, started_at: at, ended_at: at, iterations },
      ];
    }
    // Without such ids, a replayed turn cannot be told from its original, and only the original is taken.
    if (replayedFrom && !(madeAt >= threadAt) && durationMs < REPLAYED_TURN_MS) return [];
    this.#memory.replayedFrom = null;
    // Codex's own helpers, such as the reviewer of approvals, are shown tool output. Only their tokens are kept.
    if (built.origin === "system") return [{ ...built, prompts: [], attachments: [], messages: [] }];
    // The parent's file has a turn with the reviewer's id, for the request and the findings.
    if (header?.isReview) return [{ ...built, generation_id: `${built.generation_id}@review`, hooks_know_id: false }];
    return [lacksPrompt && built.origin === "user" ? { ...built, origin: "system" } : built];
  }

  #takeHeader(meta: JsonObject): void {
    const memory = this.#memory;
    const thread = asLabel(meta.id) ?? this.#scan.source.fileId;
    // A fork that replays its parent's turns has the parent's header after its own.
    if (memory.header) {
      if (thread !== memory.header.thread) memory.replayedFrom = asLabel(meta.session_id) ?? thread;
      return;
    }
    const { subagent, internal } = asObject(meta.source);
    const isReview = subagent === "review";
    const git = asObject(meta.git);
    memory.cwd = asText(meta.cwd);
    memory.replayedFrom = UUID_V7.test(thread) ? asLabel(meta.forked_from_id) : null;
    memory.header = {
      thread,
      isReview,
      time: asTime(meta.timestamp),
      version: asLabel(meta.cli_version),
      origin: isReview || asObject(subagent).thread_spawn ? "subagent" : subagent || internal ? "system" : "user",
      provider: asLabel(meta.model_provider),
      branch: asLabel(git.branch),
      repo: normalizeRepo(asText(git.repository_url)),
    };
  }

  #takeContext(context: JsonObject): void {
    const memory = this.#memory;
    memory.cwd = asText(context.cwd) || memory.cwd;
    memory.model = asLabel(context.model) ?? memory.model;
    const turn = this.#turn;
    if (turn && !turn.hasWork) Object.assign(turn.facts, { cwd: memory.cwd, model: memory.model });
    else if (turn?.status === null) turn.visit(memory.cwd);
  }

  #takeEvent(event: JsonObject, time: number | null): void {
    const item = event.type === "item_completed" ? asObject(event.item) : event;
    const { type } = item;
    const turnId = asLabel(event.turn_id);
    if (type === "task_started" || type === "turn_started") this.#start(turnId, time);
    else if (type === "user_message") this.#ask("event", item, asText(item.message), time);
    else if (type === "UserMessage") {
      // Its turn's first record was lost.
      if (turnId && turnId !== this.#turn?.facts.generation_id) this.#start(turnId, time);
      this.#ask("item", item, textOf(item.content), time);
    } else if (type === "token_count") this.#takeCount(asObject(event.info), time);
    else if (type === "thread_settings_applied")
      this.#memory.tier = asLabel(asObject(event.thread_settings).service_tier);
    else {
      const isWork = WORK_EVENTS.includes(asText(type));
      const turn = isWork ? this.#running(turnId, time) : this.#turn;
      if (turn) this.#takeTurnEvent(turn, item, time);
    }
  }

  #takeTurnEvent(turn: TurnBuilder, item: JsonObject, time: number | null): void {
    const { type } = item;
    if (type === "agent_message" || type === "AgentMessage") {
      if (!this.#isChosenType("message", type)) return;
      turn.at(time).say(textOf(item.message ?? item.content));
      if (item.phase === "commentary") turn.expectMore();
    } else if (type === "Plan") turn.at(time).say(asText(item.text));
    else if (type === "FileChange" || type === "patch_apply_end") takeFileChange(turn.at(time), item);
    else if (type === "turn_aborted") turn.at(time).stop("aborted");
    else if (type === "error") turn.at(time).stop("error");
    else if (type === "task_complete" || type === "turn_complete") {
      if (!this.#recordTypes.message) turn.say(asText(item.last_agent_message));
      turn.at(time).stop(item.error ? "error" : "completed");
    } else if (item.status === "failed" || item.status === "declined") {
      turn.at(time).endTool(asLabel(item.call_id ?? item.id), true);
    }
  }

  #takeModelItem(item: JsonObject, time: number | null): void {
    const turn = this.#turn;
    const type = asText(item.type);
    if (!turn) return;
    if (type.endsWith("_call")) startTool(turn.at(time), item);
    else if (type.endsWith("_output")) endTool(turn.at(time), item);
    else if (item.role === "user" && textOf(item.content).startsWith("<hook_prompt")) turn.at(time).sendBack();
  }

  #takeBareItem(item: JsonObject): void {
    const text = item.type === "message" ? textOf(item.content) : "";
    if (item.role === "assistant") this.#turn?.say(text);
    else if (item.role !== "user") this.#takeModelItem(item, null);
    else if (isInjected(text)) {
      const cwd = insideTag(text, "cwd") ?? /^Current working directory: (.+)$/m.exec(text)?.[1];
      this.#memory.cwd = cwd ?? this.#memory.cwd;
    } else this.#ask("bare", item, text, this.#memory.header?.time ?? null);
  }

  #start(turnId: string | null, time: number | null): void {
    // Before turns had ids, this field held a counter.
    const hookId = turnId !== null && !/^(auto-compact-)?\d+$/.test(turnId) ? turnId : null;
    const turn = this.#turn;
    const isOpenedByItsPrompt = turn && !turn.facts.hooks_know_id && !turn.hasWork && turn.status === null;
    if (!isOpenedByItsPrompt) this.#open(hookId, time);
    else if (hookId) Object.assign(turn.facts, { generation_id: hookId, hooks_know_id: true });
  }

  #ask(recordType: string, message: JsonObject, text: string, time: number | null): void {
    if (isInjected(text)) return;
    const turn = this.#turn;
    const belongsToTurn = turn?.status === null && (turn.facts.hooks_know_id || (!turn.hasPrompt && !turn.hasWork));
    if (!belongsToTurn) this.#open(null, time);
    if (this.#turn && this.#isChosenType("prompt", recordType)) takePrompt(this.#turn.at(time), message, text);
  }

  /** The turn that work belongs to. A file can begin in mid-turn, and then it has no prompt. */
  #running(turnId: string | null, time: number | null): TurnBuilder | null {
    if (!this.#turn) this.#start(turnId, time);
    return this.#turn;
  }

  #open(hookId: string | null, time: number | null): void {
    this.#close(true);
    const { source } = this.#scan;
    const cursor = this.#scan.cursorHere();
    const memory = this.#memory;
    const { header, sameTime } = memory;
    memory.sameTime = { time: time ?? 0, count: sameTime.time === (time ?? 0) ? sameTime.count + 1 : 0 };
    const madeId = `${(header?.thread ?? source.fileId).slice(0, 200)}@${memory.sameTime.time}-${memory.sameTime.count}`;
    this.#recordTypes = {};
    this.#turn = new TurnBuilder(
      {
        agent: "codex",
        agent_version: header?.version,
        generation_id: hookId ?? madeId,
        hooks_know_id: hookId !== null,
        conversation_id: source.conversationId,
        origin: header?.origin ?? "user",
        model: memory.model,
        cwd: memory.cwd,
        branch: header?.branch,
        repo: header?.repo,
        cursor,
      },
      time,
    );
  }

  #takeCount(info: JsonObject, time: number | null): void {
    if (!info.total_token_usage) return;
    const keyOf = (usage: unknown): string =>
      `${asCount(asObject(usage).input_tokens)} ${asCount(asObject(usage).output_tokens)}`;
    const [before, total] = [this.#memory.lastTotal, keyOf(info.total_token_usage)];
    // Without an earlier total to compare with, a count that comes before any work is taken to repeat the previous
    // turn's.
    const isNew = before === null ? this.#turn?.hasWork || total === keyOf(info.last_token_usage) : total !== before;
    if (isNew) this.#spend("count", time, null, info.last_token_usage);
    this.#memory.lastTotal = total;
  }

  #spend(recordType: string, time: number | null, callId: string | null, usage: unknown, model?: unknown): void {
    const turn = usage ? this.#running(null, time) : null;
    if (!turn || !this.#isChosenType("usage", recordType)) return;
    turn.facts.model = asLabel(model) ?? this.#memory.model;
    turn.spend(callId, usageOf(asObject(usage)), { provider: this.#memory.header?.provider, tier: this.#memory.tier });
  }

  #isChosenType(subject: "prompt" | "message" | "usage", recordType: string): boolean {
    this.#recordTypes[subject] ??= recordType;
    return this.#recordTypes[subject] === recordType;
  }
}

/** Codex's ids begin with their time. NaN for any other id. */
function timeInId(id: string): number {
  return UUID_V7.test(id) ? Number.parseInt(id.slice(0, 13).replace("-", ""), 16) : Number.NaN;
}
