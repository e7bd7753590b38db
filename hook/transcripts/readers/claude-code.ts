// Claude Code writes one record for each block of a message. A user record opens a turn, and the rest follow by order.
import { join } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import type { Origin, TranscriptTurn } from "../../../schema/transcript-turn.ts";
import type { Findings, Source, TranscriptFormat } from "../format.ts";
import { readSmallFile } from "../records.ts";
import { TurnBuilder, type TurnFacts } from "../turn-builder.ts";
import { asCount, asLabel, asObject, asParts, asText, asTime, isBefore, parseJson, RecentIds } from "../values.ts";
import { classifyUserRecord, isFromAgent, isMedia, typedText } from "./claude-code-prompt.ts";
import { skimClaudeCode } from "./claude-code-skim.ts";
import { usageOf } from "./claude-code-usage.ts";

export const claudeCode: TranscriptFormat = {
  agent: "claude-code",
  folders: (home, env) => [env.CLAUDE_CONFIG_DIR, join(home, ".claude"), join(home, ".config/claude")],
  roots: ["projects"],
  subfolders: /^[^/]+(\/[^/]+(\/subagents(\/.*)?)?)?$/,
  // Some versions gave their helper queries subagent files, which repeat the parent's records.
  paths:
    /^[^/]+\/(?:(?<id>[^/]+)|(?<parent>[^/]+)\/subagents\/(?:.+\/)?agent-(?!a(?:compact|prompt_suggestion|side_question)-)[^/]+)\.jsonl$/,
  subagentFolder: (path) => join(path.replace(/\.jsonl$/, ""), "subagents"),
  isOver: (path) => asObject(parseJson(readSmallFile(path.replace(/\.jsonl$/, ".meta.json")))).finished === true,
  skim: skimClaudeCode,
  read,
};

const EDIT_TOOLS = new Set(["Edit", "MultiEdit", "Write", "NotebookEdit"]);
const FILE_ATTACHMENTS = new Set(["file", "already_read_file", "pdf_reference", "selected_lines_in_ide", "directory"]);
const FIRST_VERSION_WITH_HOOK_IDS = "2.1.196";

function* read(records: Iterable<JsonObject>, source: Source, findings: Findings): Generator<TranscriptTurn> {
  const done: TranscriptTurn[] = [];
  const main = new Thread(source, done);
  /** Version 1 wrote subagents into the parent's file, mixed together. Each is found by its last record's uuid. */
  const sidechains = new Map<unknown, Thread>();
  const seen = new RecentIds();
  let isParentFile = false;
  for (const record of records) {
    findings.agentVersion = asLabel(record.version) ?? findings.agentVersion;
    if (record.type === "queue-operation") main.noteQueued(asTime(record.timestamp));
    if (!isConversation(record)) {
      if (isUnknown(record)) findings.unknownRecords++;
      continue;
    }
    if (seen.isRepeat(asLabel(record.uuid)) || (source.isSubagent && record.isSidechain === false)) continue;
    isParentFile ||= record.isSidechain === false;
    if (isParentFile && record.isSidechain === true) {
      const thread = sidechains.get(record.parentUuid) ?? new Thread(source, done);
      sidechains.delete(record.parentUuid);
      sidechains.set(record.uuid, thread);
      thread.take(record);
    } else main.take(record);
    if (done.length === 0) continue;
    for (const thread of sidechains.values()) thread.close(true);
    sidechains.clear();
    yield* done.splice(0);
  }
  for (const thread of [...sidechains.values(), main]) thread.close(source.isOver);
  yield* done;
}

/** One agent's records, in order. It adds each turn that ends to `done`. */
class Thread {
  readonly #source: Source;
  readonly #done: TranscriptTurn[];
  #turn: TurnBuilder | null = null;
  /** The record that opened the turn. */
  #opener: JsonObject = {};
  /** A slash command or a shell escape, until it is known whether the model was called. */
  #command: { record: JsonObject; text: string } | null = null;
  #haveStopHooksRun = false;
  /** When the file's first prompt was queued. A fork then copies older turns in after it. */
  #createdAt: number | null = null;

  constructor(source: Source, done: TranscriptTurn[]) {
    this.#source = source;
    this.#done = done;
  }

  noteQueued(time: number | null): void {
    if (!this.#turn && !this.#source.isPartial) this.#createdAt ??= time;
  }

  take(record: JsonObject): void {
    if (record.type === "assistant") this.#takeAssistant(record);
    else if (record.type === "user") this.#takeUser(record);
    else if (record.type === "system") this.#takeSystem(record);
    else this.#takeAttachment(asObject(record.attachment));
  }

  close(isOver: boolean): void {
    const turn = this.#turn;
    this.#turn = null;
    // A fork overwrites promptId. Without turnPromptId the hooks' id is then lost, and any other would double the turn.
    const hasLostId = turn?.facts.copied && turn.facts.hooks_know_id && !this.#opener.turnPromptId;
    if (turn && !hasLostId) this.#done.push(turn.build(isOver));
  }

  #takeUser(record: JsonObject): void {
    const parts = asParts(asObject(record.message).content);
    const results = parts.filter(({ type }) => type === "tool_result");
    const time = asTime(record.timestamp);
    for (const result of results) this.#turn?.at(time).endTool(asLabel(result.tool_use_id), result.is_error === true);
    const user = classifyUserRecord(record, parts);
    if (user.kind === "interrupt") this.#turn?.at(time).stop("aborted");
    else if (results.length > 0) return;
    else if (user.kind === "stop_feedback") this.#turn?.at(time).sendBack();
    else if (user.kind === "command_output") this.#command = null;
    else if (user.kind === "shell_output" && record.turnPromptId) this.#open(record, this.#command?.text ?? "", "user");
    else if (user.kind === "command" && !record.turnPromptId) this.#command = { record, text: user.text };
    else if ("text" in user) {
      this.#open(record, user.text, user.kind === "notice" ? "system" : "user");
      for (const part of parts.filter(isMedia)) this.#turn?.attach(asText(part.type), null);
    }
  }

  #open(record: JsonObject, prompt: string, origin: Origin): void {
    this.#command = null;
    const facts = this.#factsOf(record, origin, prompt);
    const last = this.#turn;
    if (last && last.facts.generation_id === facts?.generation_id) {
      // Prompts can share a turn. A new one that follows an answer under the same promptId shows a fork's copy.
      if (record.turnPromptId || origin === "system" || (!last.hasWork && last.status === null)) {
        if (origin !== "system") last.ask(prompt);
        return;
      }
      last.facts.copied = true;
    }
    this.close(true);
    this.#opener = record;
    this.#haveStopHooksRun = false;
    this.#turn = facts && new TurnBuilder(facts, asTime(record.timestamp));
    this.#turn?.ask(prompt);
  }

  #factsOf(record: JsonObject, origin: Origin, prompt: string): TurnFacts | null {
    const isSubagent = this.#source.isSubagent || record.isSidechain === true;
    const version = asLabel(record.version);
    const promptId = isBefore(version, FIRST_VERSION_WITH_HOOK_IDS) ? null : asLabel(record.promptId);
    // A subagent's records carry its parent's promptId.
    const hookId = isSubagent || record.type !== "user" ? null : (asLabel(record.turnPromptId) ?? promptId);
    const id = hookId ?? asLabel(record.uuid);
    if (id === null) return null;
    const forkedFrom = asLabel(asObject(record.forkedFrom).sessionId);
    const isOlderThanFile = (asTime(record.timestamp) ?? Infinity) < (this.#createdAt ?? 0) - 1000;
    const isRewritten = hookId !== null && promptId !== null && hookId !== promptId;
    return {
      agent: "claude-code",
      agent_version: version,
      generation_id: id,
      hooks_know_id: hookId !== null,
      conversation_id: forkedFrom ?? asLabel(record.sessionId) ?? this.#source.conversationId,
      copied: forkedFrom !== null || isRewritten || isOlderThanFile,
      // Some versions warm the cache with a subagent of their own.
      origin: isSubagent && origin === "user" ? (prompt === "Warmup" ? "system" : "subagent") : origin,
      cwd: asText(record.cwd),
      branch: branchOf(record),
    };
  }

  #takeAssistant(record: JsonObject): void {
    const message = asObject(record.message);
    // Claude Code writes errors and fillers in the model's name.
    if (message.model === "<synthetic>" && !record.isApiErrorMessage) return;
    if (this.#command) this.#open(this.#command.record, this.#command.text, "user");
    const turn = this.#turn;
    if (!turn) return;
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
    if (message.usage) turn.spend(asLabel(message.id) ?? asLabel(record.requestId), usageOf(asObject(message.usage)));
    for (const part of asParts(message.content)) {
      if (part.type === "tool_use") turn.startTool(asLabel(part.id), asLabel(part.name), editedBy(part));
      if (part.type !== "text") continue;
      turn.say(asText(part.text).trim());
      if (message.stop_reason === "end_turn") turn.stop("completed");
      else if (message.stop_reason === "tool_use") turn.expectMore();
    }
  }

  #takeSystem(record: JsonObject): void {
    const { subtype } = record;
    if (subtype === "local_command") this.#command = null;
    if (subtype === "compact_boundary") this.#addCompaction(record);
    if (subtype !== "stop_hook_summary" && subtype !== "turn_duration") return;
    this.#turn?.stop("completed");
    this.#haveStopHooksRun = true;
  }

  /** A compaction is a turn of its own. Its call is not recorded, but the size of the context that it read is. */
  #addCompaction(record: JsonObject): void {
    const facts = this.#factsOf(record, "system", "");
    const input_tokens = asCount(asObject(record.compactMetadata).preTokens);
    if (!facts || input_tokens === 0) return;
    const turn = new TurnBuilder(
      { ...facts, model: this.#turn?.facts.model, usage_estimated: true },
      asTime(record.timestamp),
    );
    // A fork of a compacted conversation begins with this record.
    turn.facts.copied ||= this.#turn === null && !this.#source.isPartial;
    turn.spend(null, {
      input_tokens,
      output_tokens: null,
      cache_read_tokens: null,
      cache_write_tokens: null,
      cache_write_1h_tokens: null,
    });
    turn.stop("completed");
    this.#done.push(turn.build(true));
  }

  #takeAttachment(attachment: JsonObject): void {
    const turn = this.#turn;
    if (!turn || turn.status !== null) return;
    if (attachment.type === "queued_command" && (attachment.commandMode ?? "prompt") === "prompt") {
      const text = typedText(asParts(attachment.prompt));
      if (!isFromAgent(attachment, text)) turn.ask(text);
    }
    // Files are also attached after a compaction, by Claude Code itself.
    const path = asText(attachment.filename ?? attachment.path);
    if (path && !turn.hasWork && FILE_ATTACHMENTS.has(asText(attachment.type))) turn.attach("file", path);
  }
}

function isConversation({ type, message }: JsonObject): boolean {
  if (type !== "user" && type !== "assistant") return type === "system" || type === "attachment";
  const { content } = asObject(message);
  return typeof content === "string" || Array.isArray(content);
}

/** Bookkeeping comes in many types, and each version adds some. None has a uuid. */
function isUnknown(record: JsonObject): boolean {
  if (record.type === "user" || record.type === "assistant" || typeof record.type !== "string") return true;
  return record.uuid ? record.type !== "progress" : !(record.sessionId || record.leafUuid || record.messageId);
}

function branchOf(record: JsonObject): string | null {
  return record.gitBranch === "HEAD" ? null : asLabel(record.gitBranch);
}

function editedBy(toolUse: JsonObject): string[] {
  const input = asObject(toolUse.input);
  return EDIT_TOOLS.has(asText(toolUse.name)) ? [asText(input.file_path ?? input.notebook_path)] : [];
}
