// The records of one agent, the main one or a subagent, in order. A user record opens a turn, and the rest follow it.

import type { JsonObject } from "../../../schema/decode.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import { isBefore } from "../../../schema/version.ts";
import type { Cursor } from "../history.ts";
import type { Scan } from "../kit/file-history.ts";
import { TurnBuilder, type TurnFacts, UNKNOWN_USAGE } from "../kit/turn-builder.ts";
import { asCount, asLabel, asObject, asParts, asText, asTime } from "../kit/values.ts";
import type { CostsSoFar } from "./costs.ts";
import { editsOfCall, editsOfResult } from "./edits.ts";
import { DESKTOP_SESSIONS } from "./files.ts";
import { PromptQueue } from "./prompt-queue.ts";
import { classifyUserRecord, isMedia, typedAtTool } from "./typed.ts";
import { spend } from "./usage.ts";

const FILE_ATTACHMENTS = new Set(["file", "already_read_file", "pdf_reference", "selected_lines_in_ide", "directory"]);
const FIRST_VERSION_WITH_HOOK_IDS = "2.1.196";

export type Memory = {
  seen: string;
  /**
   * When this file began: the time of its first queued prompt, or of a compaction that opens it. Older records were
   * copied in by a fork.
   */
  createdAt: number | null;
  hasTurn: boolean;
  costs: CostsSoFar;
};

type Opening = { record: JsonObject; text: string; origin: Origin; cursor: Cursor | null };

export class Thread {
  readonly #scan: Scan<Memory>;
  readonly #cursorHere: () => Cursor | null;
  readonly #queue = new PromptQueue();
  #turn: TurnBuilder | null = null;
  /** The record that opened the turn. */
  #opener: JsonObject = {};
  /** A slash command or a shell escape, until it is known whether the model was called. */
  #command: Opening | null = null;
  #haveStopHooksRun = false;
  /** A forked subagent's file begins with a copy of its parent's call, whose tokens are the parent's. */
  #isInParentsCall = false;

  constructor(scan: Scan<Memory>, cursorHere: () => Cursor | null) {
    this.#scan = scan;
    this.#cursorHere = cursorHere;
  }

  take(record: JsonObject): void {
    if (record.type === "assistant") this.#takeAssistant(record);
    else if (record.type === "user") this.#takeUser(record);
    else if (record.type === "system") this.#takeSystem(record);
    else this.#takeAttachment(asObject(record.attachment));
    this.#turn?.visit(asText(record.cwd));
  }

  takeBookkeeping(record: JsonObject): void {
    if (record.type === "fork-context-ref") this.#isInParentsCall = true;
    if (record.type === "queue-operation") this.#askMidTurn(this.#queue.takeOperation(record));
  }

  close(isOver: boolean): void {
    const turn = this.#turn;
    this.#turn = null;
    if (!turn) return;
    // A fork overwrites promptId, and may copy only a turn's end. Such a copy no longer has the original's id and would
    // be stored twice, so it is dropped.
    const hasLostId = this.#opener.type === "assistant" || (turn.facts.hooks_know_id && !this.#opener.turnPromptId);
    if (!(turn.facts.copied && hasLostId)) this.#finish(turn, isOver);
  }

  #finish(turn: TurnBuilder, isOver: boolean): void {
    const built = turn.build(isOver);
    // The desktop app works in a virtual machine, whose paths do not tell which of the laptop's folders it was given.
    const isInVm = this.#scan.source.name.includes(DESKTOP_SESSIONS) && built.cwd?.startsWith("/sessions/");
    this.#scan.turns.push(isInVm ? { ...built, folders: [] } : built);
  }

  #takeUser(record: JsonObject): void {
    const parts = asParts(asObject(record.message).content);
    const turn = this.#turn;
    const time = asTime(record.timestamp);
    const results = parts.filter(({ type }) => type === "tool_result");
    for (const result of results) {
      const id = asLabel(result.tool_use_id);
      turn?.at(time).endTool(id, result.is_error === true, results.length === 1 ? editsOfResult(record) : undefined);
      for (const text of typedAtTool(turn?.toolName(id) ?? null, result, record)) turn?.ask(text);
    }
    const user = classifyUserRecord(record, parts);
    const opening = (text: string, origin: Origin): Opening => ({ record, text, origin, cursor: this.#cursorHere() });
    if (user.kind === "interrupt") turn?.at(time).stop("aborted");
    else if (user.kind === "stop_feedback") turn?.at(time).sendBack();
    else if (user.kind === "command_output") this.#command = null;
    else if (user.kind === "command" && !record.turnPromptId) this.#command = opening(user.text, "user");
    else if (user.kind === "shell_output" && record.turnPromptId) {
      this.#open({ ...(this.#command ?? opening("", "user")), record });
    } else if ("text" in user) {
      const opened = this.#open(opening(user.text, user.origin));
      if (opened && user.plannedIn) opened.facts.planned_in = user.plannedIn;
      for (const part of parts.filter(isMedia)) opened?.attach(asText(part.type), null);
    }
  }

  #open(opening: Opening): TurnBuilder | null {
    const { record, text, origin } = opening;
    [this.#command, this.#isInParentsCall] = [null, false];
    const facts = this.#factsOf(opening);
    const last = this.#turn;
    if (last && last.facts.generation_id === facts?.generation_id) {
      // Prompts can share a turn. A new one that follows an answer under the same promptId shows a fork's copy.
      if (record.turnPromptId || origin === "system" || (!last.hasWork && last.status === null)) {
        if (origin !== "system") last.ask(text);
        return last;
      }
      last.facts.copied = true;
    }
    this.close(true);
    [this.#opener, this.#haveStopHooksRun, this.#scan.memory.hasTurn] = [record, false, true];
    this.#turn = facts && new TurnBuilder(facts, asTime(record.timestamp));
    this.#turn?.ask(text);
    return this.#turn;
  }

  #factsOf({ record, text, origin, cursor }: Opening): TurnFacts | null {
    const { source, memory } = this.#scan;
    const isSubagent = source.isSubagent || record.isSidechain === true;
    const version = asLabel(record.version);
    const promptId = isBefore(version, FIRST_VERSION_WITH_HOOK_IDS) ? null : asLabel(record.promptId);
    // A subagent's records carry its parent's promptId.
    const hookId = isSubagent || record.type !== "user" ? null : (asLabel(record.turnPromptId) ?? promptId);
    // The Agent SDK's fork renews every uuid, and names the old one.
    const original = asObject(record.forkedFrom);
    const id = hookId ?? asLabel(original.messageUuid) ?? asLabel(record.uuid);
    if (id === null) return null;
    const isOlderThanFile = (asTime(record.timestamp) ?? Infinity) < (memory.createdAt ?? 0) - 1000;
    const isRewritten = hookId !== null && promptId !== null && hookId !== promptId;
    const mayBeRenamed = hookId === null && !isSubagent && text !== "" && asTime(record.timestamp) !== null;
    return {
      agent: "claude-code",
      agent_version: version,
      generation_id: id,
      hooks_know_id: hookId !== null,
      conversation_id: asLabel(original.sessionId) ?? asLabel(record.sessionId) ?? source.conversationId,
      copied: Boolean(record.forkedFrom) || isRewritten || isOlderThanFile,
      // A fork of a fork names only its direct source's uuid, so the original is also recognized by time, folder and
      // text.
      contentKeys: mayBeRenamed ? [shortDigest(`${record.timestamp} ${asText(record.cwd)} ${text}`)] : [],
      // Some versions warm the cache with a subagent of their own.
      origin: isSubagent && origin === "user" ? (text === "Warmup" ? "system" : "subagent") : origin,
      cwd: asText(record.cwd),
      branch: branchOf(record),
      cursor,
    };
  }

  #takeAssistant(record: JsonObject): void {
    const message = asObject(record.message);
    // Claude Code writes errors and fillers in the model's name.
    if (this.#isInParentsCall || (message.model === "<synthetic>" && !record.isApiErrorMessage)) return;
    if (this.#command) this.#open(this.#command);
    // A skill opens its subagent with nothing that was typed, and a file can begin in mid-turn.
    const turn = this.#turn ?? this.#open({ record, text: "", origin: "user", cursor: this.#cursorHere() });
    if (!turn) {
      this.#scan.unusedRecords++;
      return;
    }
    if (this.#haveStopHooksRun) turn.sendBack();
    this.#haveStopHooksRun = false;
    turn.at(asTime(record.timestamp));
    if (record.isApiErrorMessage) {
      turn.stop("error");
      return;
    }
    const askedIn = asLabel(record.requestSessionId);
    if (askedIn && askedIn !== record.sessionId) Object.assign(turn.facts, { conversation_id: askedIn, copied: true });
    turn.facts.model = asLabel(message.model) ?? turn.facts.model;
    turn.facts.branch = branchOf(record) ?? turn.facts.branch;
    if (message.usage) spend(turn, asLabel(message.id) ?? asLabel(record.requestId), asObject(message.usage));
    for (const part of asParts(message.content)) {
      if (part.type === "tool_use") turn.startTool(asLabel(part.id), asLabel(part.name), editsOfCall(part));
      if (part.type !== "text") continue;
      turn.say(asText(part.text).trim());
      if (message.stop_reason === "end_turn") turn.stop("completed");
      else if (message.stop_reason === "tool_use") turn.expectMore();
    }
  }

  #takeSystem(record: JsonObject): void {
    const { subtype } = record;
    if (subtype === "local_command") {
      this.#command = null;
      // A skill that runs in a subagent leaves its own turn no work.
      if (this.#turn && !this.#turn.hasWork) this.#turn.at(asTime(record.timestamp)).stop("completed");
    }
    if (subtype === "compact_boundary") this.#addCompaction(record);
    if (subtype !== "stop_hook_summary" && subtype !== "turn_duration") return;
    this.#turn?.stop("completed");
    this.#haveStopHooksRun = true;
  }

  /** A compaction is a turn of its own. Its call is not recorded, but the size of the context that it read is. */
  #addCompaction(record: JsonObject): void {
    const facts = this.#factsOf({ record, text: "", origin: "system", cursor: null });
    const input_tokens = asCount(asObject(record.compactMetadata).preTokens);
    if (!facts || input_tokens === 0) return;
    const turn = new TurnBuilder(
      { ...facts, model: this.#turn?.facts.model, usage_estimated: true },
      asTime(record.timestamp),
    );
    // A fork of a compacted conversation begins with this record, and goes on with the earlier ones that were kept.
    const { memory } = this.#scan;
    if (!memory.hasTurn) {
      turn.facts.copied = true;
      memory.createdAt ??= asTime(record.timestamp);
    }

    turn.spend(null, { ...UNKNOWN_USAGE, input_tokens });
    turn.stop("completed");
    this.#finish(turn, true);
  }

  #takeAttachment(attachment: JsonObject): void {
    if (attachment.type === "queued_command") this.#askMidTurn(this.#queue.takeAttachment(attachment));
    // Files are also attached after a compaction, by Claude Code itself.
    const path = asText(attachment.filename ?? attachment.path);
    const turn = this.#turn;
    if (path && turn && !turn.hasWork && FILE_ATTACHMENTS.has(asText(attachment.type))) turn.attach("file", path);
  }

  #askMidTurn(text: string): void {
    if (this.#turn?.status === null) this.#turn.ask(text);
  }
}

function branchOf(record: JsonObject): string | null {
  return record.gitBranch === "HEAD" ? null : asLabel(record.gitBranch);
}
