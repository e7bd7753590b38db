// Codex has had four formats. The oldest holds bare model items. The next wraps them and adds events, where a
// `user_message` opens a turn. Then came `task_started` with the hooks' turn id, and last items and usage records.
import { join } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import { normalizeRepo } from "../../../schema/repo.ts";
import type { Origin, TranscriptTurn } from "../../../schema/transcript-turn.ts";
import type { Findings, Source, TranscriptFormat } from "../format.ts";
import { TurnBuilder } from "../turn-builder.ts";
import { asCount, asLabel, asObject, asText, asTime, insideTag, isBefore } from "../values.ts";
import { endTool, isInjected, startTool, takeFileChange, takePrompt, textOf, usageOf } from "./codex-items.ts";

export const codex: TranscriptFormat = {
  agent: "codex",
  folders: (home, env) => [env.CODEX_HOME, join(home, ".codex")],
  roots: ["sessions", "archived_sessions"],
  subfolders: /^/,
  // Node 20 cannot read zstd. Such files are listed all the same, so that they are reported as unreadable.
  paths: /(?:^|\/)rollout-(?:[\dT-]{20})?(?<id>[^/]+)\.jsonl(?:\.zst)?$/,
  hasHeader: true,
  skim: (line) => (IGNORED.test(line.toString("latin1", 0, 200)) ? null : undefined),
  read,
};

const IGNORED =
  /^\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:compacted"|world_state"|\w+","payload":\{"type":"(?:reasoning"|agent_reasoning|ghost_snapshot"|message",(?:"id":"[^"]*",)?"role":"(?:assistant|developer)"))/;
const UUID_V7 = /^[\da-f]{8}-[\da-f]{4}-7/;
const FIRST_VERSION_WITH_TURN_IDS = "0.100.0";
/** A fork writes its parent's turns out at once, and no real turn is as short. */
const REPLAYED_TURN_MS = 20;

function* read(records: Iterable<JsonObject>, source: Source, findings: Findings): Generator<TranscriptTurn> {
  const rollout = new Rollout(source, findings);
  for (const record of records) {
    rollout.take(record);
    if (rollout.done.length > 0) yield* rollout.done.splice(0);
  }
  rollout.close(source.isOver);
  yield* rollout.done;
}

class Rollout {
  readonly done: TranscriptTurn[] = [];
  readonly #source: Source;
  readonly #findings: Findings;
  #meta: JsonObject | null = null;
  #isFork = false;
  #cwd = "";
  #model: string | null = null;
  #turn: TurnBuilder | null = null;
  /** For ids, where there are no others: the turns since the last that began at another time. */
  #sameTime = { time: 0, count: 0 };
  /** The running total in the last `token_count`, which is often written again unchanged. */
  #lastTotal: string | null = null;
  /** Prompts, messages and usage can each be recorded in two ways. A turn follows the way that it meets first. */
  #ways: { prompt?: string; message?: string; usage?: string } = {};

  constructor(source: Source, findings: Findings) {
    this.#source = source;
    this.#findings = findings;
  }

  take(record: JsonObject): void {
    const { type } = record;
    const payload = asObject(record.payload);
    const time = asTime(record.timestamp);
    if (type === "event_msg") this.#takeEvent(payload, time);
    else if (type === "response_item") this.#takeModelItem(payload, time);
    else if (type === "token_usage_record")
      this.#spend("record", asLabel(payload.response_id), payload.usage, payload.model);
    else if (type === "turn_context") this.#takeContext(payload);
    else if (type === "session_meta") this.#takeMeta(payload);
    else if (type === undefined && record.id && record.timestamp) this.#takeMeta(record);
    else if (typeof type === "string" && this.#meta && !record.payload) this.#takeBareItem(record);
    else if (!record.record_type && type !== "compacted" && type !== "world_state") this.#findings.unknownRecords++;
  }

  close(isOver: boolean): void {
    const turn = this.#turn;
    this.#turn = null;
    if (!turn || this.#isReplayed(turn)) return;
    const built = turn.build(isOver);
    if (!turn.hasPrompt && built.attachments.length === 0) {
      if (!turn.hasWork) return;
      if (built.origin === "user") built.origin = "system";
    }
    // Codex's own helpers, such as the reviewer of approvals, are shown tool output. Only their tokens are kept.
    this.done.push(this.#origin() === "system" ? { ...built, prompts: [], attachments: [], messages: [] } : built);
  }

  /** A fork's copy has the fork's times and can lack its messages, so only the parent's file gives the turn. */
  #isReplayed(turn: TurnBuilder): boolean {
    if (!this.#isFork) return false;
    const [thread, id] = [asText(this.#meta?.id), turn.facts.generation_id];
    // These ids begin with their time.
    if (turn.facts.hooks_know_id && UUID_V7.test(thread) && UUID_V7.test(id))
      return id.slice(0, 13) < thread.slice(0, 13);
    this.#isFork = turn.durationMs < REPLAYED_TURN_MS;
    return this.#isFork;
  }

  #takeMeta(meta: JsonObject): void {
    // A fork that replays its parent's turns has the parent's header after its own.
    if (this.#meta) this.#isFork ||= meta.id !== this.#meta.id;
    else {
      this.#meta = meta;
      this.#isFork = this.#source.isPartial && Boolean(meta.forked_from_id);
      this.#cwd = asText(meta.cwd);
      this.#findings.agentVersion = asLabel(meta.cli_version);
    }
  }

  #takeContext(context: JsonObject): void {
    this.#cwd = asText(context.cwd) || this.#cwd;
    this.#model = asLabel(context.model) ?? this.#model;
    if (this.#turn && !this.#turn.hasWork) Object.assign(this.#turn.facts, { cwd: this.#cwd, model: this.#model });
  }

  #takeEvent(event: JsonObject, time: number | null): void {
    const item = event.type === "item_completed" ? asObject(event.item) : event;
    const { type } = item;
    if (type === "task_started" || type === "turn_started") this.#start(asLabel(event.turn_id), time);
    else if (type === "user_message") this.#ask("event", item, asText(item.message), time);
    else if (type === "UserMessage") this.#ask("item", item, textOf(item.content), time);
    else if (type === "token_count") this.#takeCount(asObject(event.info));
    else if (this.#turn) this.#takeTurnEvent(this.#turn, item, time);
  }

  #takeTurnEvent(turn: TurnBuilder, item: JsonObject, time: number | null): void {
    const { type } = item;
    if (type === "agent_message" || type === "AgentMessage") {
      if (!this.#follows("message", type)) return;
      turn.at(time).say(textOf(item.message ?? item.content));
      if (item.phase === "commentary") turn.expectMore();
    } else if (type === "Plan") turn.at(time).say(asText(item.text));
    else if (type === "FileChange" || type === "patch_apply_end") takeFileChange(turn.at(time), item);
    else if (type === "turn_aborted") turn.at(time).stop("aborted");
    else if (type === "error") turn.at(time).stop("error");
    else if (type === "task_complete" || type === "turn_complete") {
      if (!this.#ways.message) turn.say(asText(item.last_agent_message));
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
    else if (isInjected(text))
      this.#cwd = insideTag(text, "cwd") ?? /^Current working directory: (.+)$/m.exec(text)?.[1] ?? this.#cwd;
    else if (!this.#source.isPartial) this.#ask("bare", item, text, asTime(this.#meta?.timestamp));
  }

  #start(turnId: string | null, time: number | null): void {
    // Before turns had ids, this field held a counter.
    const hookId = turnId !== null && !/^(auto-compact-)?\d+$/.test(turnId) ? turnId : null;
    const turn = this.#turn;
    const isOpenedByItsPrompt = turn && !turn.facts.hooks_know_id && !turn.hasWork && turn.status === null;
    if (!isOpenedByItsPrompt) this.#open(hookId, time);
    else if (hookId) Object.assign(turn.facts, { generation_id: hookId, hooks_know_id: true });
  }

  #ask(way: string, message: JsonObject, text: string, time: number | null): void {
    if (isInjected(text)) return;
    const turn = this.#turn;
    const belongsToTurn = turn?.status === null && (turn.facts.hooks_know_id || (!turn.hasPrompt && !turn.hasWork));
    // Where the turn's start was not read, this may have been typed in the middle of it.
    if (!turn && this.#source.isPartial && !isBefore(this.#findings.agentVersion, FIRST_VERSION_WITH_TURN_IDS)) return;
    if (!belongsToTurn) this.#open(null, time);
    if (this.#turn && this.#follows("prompt", way)) takePrompt(this.#turn.at(time), message, text);
  }

  #open(hookId: string | null, time: number | null): void {
    this.close(true);
    const meta = this.#meta ?? {};
    const thread = asLabel(meta.id) ?? this.#source.conversationId;
    const parent =
      meta.parent_thread_id ?? asObject(asObject(asObject(meta.source).subagent).thread_spawn).parent_thread_id;
    const git = asObject(meta.git);
    this.#sameTime = { time: time ?? 0, count: this.#sameTime.time === (time ?? 0) ? this.#sameTime.count + 1 : 0 };
    this.#ways = {};
    this.#turn = new TurnBuilder(
      {
        agent: "codex",
        agent_version: this.#findings.agentVersion,
        generation_id: hookId ?? `${thread.slice(0, 200)}@${this.#sameTime.time}-${this.#sameTime.count}`,
        hooks_know_id: hookId !== null,
        conversation_id: asLabel(meta.session_id) ?? asLabel(parent) ?? thread,
        origin: this.#origin(),
        model: this.#model,
        cwd: this.#cwd,
        branch: asLabel(git.branch),
        repo: normalizeRepo(asText(git.repository_url)),
      },
      time,
    );
  }

  #origin(): Origin {
    const { subagent, internal } = asObject(this.#meta?.source);
    if (subagent === "review" || asObject(subagent).thread_spawn) return "subagent";
    return subagent || internal ? "system" : "user";
  }

  #takeCount(info: JsonObject): void {
    if (!info.total_token_usage) return;
    const spelled = (usage: unknown): string =>
      `${asCount(asObject(usage).input_tokens)} ${asCount(asObject(usage).output_tokens)}`;
    const [before, total] = [this.#lastTotal, spelled(info.total_token_usage)];
    this.#lastTotal = total;
    // With nothing to compare, a count from before the model did anything repeats an earlier turn's.
    const isFirstCall = !this.#source.isPartial && total === spelled(info.last_token_usage);
    if (before === null ? this.#turn?.hasWork || isFirstCall : total !== before)
      this.#spend("count", null, info.last_token_usage);
  }

  #spend(way: string, callId: string | null, usage: unknown, model?: unknown): void {
    if (!this.#turn || !usage || !this.#follows("usage", way)) return;
    this.#turn.facts.model = asLabel(model) ?? this.#model;
    this.#turn.spend(callId, usageOf(asObject(usage)));
  }

  #follows(subject: "prompt" | "message" | "usage", way: string): boolean {
    this.#ways[subject] ??= way;
    return this.#ways[subject] === way;
  }
}
