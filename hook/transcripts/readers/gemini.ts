// Gemini CLI writes a message again, under the same id, whenever it learns more about it. `$patch` and `$rewindTo`
// change only what the model is shown next. The turns that they remove did happen, so they are not followed.
import { dirname, join } from "node:path";
import { typedGeminiPrompt } from "../../../schema/agents/gemini-prompt.ts";
import type { TypedPrompt } from "../../../schema/agents/typed-prompt.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptTurn } from "../../../schema/transcript-turn.ts";
import type { Findings, Source, TranscriptFormat } from "../format.ts";
import { TurnBuilder } from "../turn-builder.ts";
import { asLabel, asList, asObject, asParts, asText, asTime, RecentIds } from "../values.ts";
import { geminiWorkspaces } from "../workspaces.ts";
import { usageOf } from "./gemini-usage.ts";

export const gemini: TranscriptFormat = {
  agent: "gemini",
  folders: (home, env) => [env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, ".gemini"), join(home, ".gemini")],
  roots: ["tmp"],
  subfolders: /^[^/]+(\/chats(\/[^/]+)?)?$/,
  paths: /^[^/]+\/chats\/(?:(?<parent>[^/]+)\/)?(?<id>[^/]+)\.jsonl?$/,
  workspaces: geminiWorkspaces,
  subagentFolder: (path, conversationId) => join(dirname(path), conversationId),
  hasHeader: true,
  read,
};

const EDIT_TOOLS = new Set(["write_file", "replace", "edit"]);
/** What Gemini CLI itself says in the user's name: context, summaries, a shell escape's output and nudges. */
const INJECTED =
  /^\s*(<(session_context|loaded_context|state_snapshot|scratchpad)>|This is the Gemini CLI\. We are setting up|Here is (the|a summary of changes in the) user's editor context|I ran the following shell command:|\[Function Response: |System: Please continue\.$)/;
/** Compression writes the history that it keeps again, under new ids, all within this time. */
const REPLAY_MS = 1000;

function* read(records: Iterable<JsonObject>, source: Source, findings: Findings): Generator<TranscriptTurn> {
  const chat = new Chat(source);
  for (const record of records) {
    if (!chat.take(record)) findings.unknownRecords++;
    if (chat.done.length > 0) yield* chat.done.splice(0);
  }
  chat.end();
  yield* chat.done;
}

class Chat {
  readonly done: TranscriptTurn[] = [];
  readonly #source: Source;
  readonly #seen = new RecentIds();
  #conversationId: string;
  #isSubagent: boolean;
  #turn: TurnBuilder | null = null;
  /** The turn's replies, and whether each one's text has been taken. */
  #replies = new Map<unknown, boolean>();
  /** The turn that a prompt will open, unless it proves to be compression's copy of an old one. */
  #next: TurnBuilder | null = null;
  #replayedAt: number | null = null;

  constructor(source: Source) {
    this.#source = source;
    this.#conversationId = source.conversationId;
    this.#isSubagent = source.isSubagent;
  }

  /** False for a record of an unknown kind. */
  take(record: JsonObject): boolean {
    const { type } = record;
    const time = asTime(record.timestamp);
    if (type === "user") this.#takeUser(record, time);
    else if (type === "gemini") this.#takeReply(record, time);
    else if (type === "error" || (type === "info" && /^(Request|User) cancelled/.test(asText(record.content)))) {
      this.#openNext();
      // Errors of slash commands are recorded too, between turns.
      if (this.#turn?.status === null) this.#turn.at(time).stop(type === "error" ? "error" : "aborted");
    } else if (record.$patch) this.#replayedAt = null;
    else if (record.sessionId) {
      if (!this.#source.isSubagent) this.#conversationId = asLabel(record.sessionId) ?? this.#conversationId;
      this.#isSubagent ||= record.kind === "subagent";
    } else return Boolean(record.$set || record.$rewindTo) || type === "info" || type === "warning";
    return true;
  }

  end(): void {
    this.#openNext();
    if (this.#turn) this.done.push(this.#turn.build(this.#source.isOver));
  }

  #takeUser(record: JsonObject, time: number | null): void {
    const id = asLabel(record.id);
    const parts = asParts(record.content);
    if (id === null || this.#seen.isRepeat(id) || parts.some((part) => part.functionResponse)) return;
    if (isSoonAfter(time, this.#replayedAt)) return;
    // A subagent has one task. What it is told after that is Gemini CLI urging it to finish.
    if (this.#isSubagent && (this.#turn || this.#next || this.#source.isPartial)) return;
    const { text: prompt, files } = typedPart(parts);
    if (!/\S/.test(prompt) && !parts.some((part) => part.inlineData)) return;
    this.#openNext();
    const origin = this.#isSubagent ? "subagent" : "user";
    this.#next = new TurnBuilder(
      { agent: "gemini", generation_id: id, conversation_id: this.#conversationId, origin, cwd: this.#source.cwd },
      time,
    );
    // A custom command's content is its expansion, which can hold files and a shell's output.
    this.#next.ask(typedPart(asParts(record.displayContent)).text || prompt);
    for (const path of files) this.#next.attach("file", path);
  }

  #takeReply(record: JsonObject, time: number | null): void {
    const id = asLabel(record.id);
    if (Array.isArray(record.content) && !record.model && !record.tokens) {
      if (isSoonAfter(time, this.#next?.startedAt ?? null)) this.#next = null;
      this.#replayedAt = time;
      return;
    }
    if (this.#seen.isRepeat(id) && !this.#replies.has(id)) return;
    if (!this.#replies.has(id) || id === null) this.#openNext();
    this.#replayedAt = null;
    const turn = this.#turn?.at(time);
    if (!turn) return;
    turn.facts.model = asLabel(record.model) ?? turn.facts.model;
    if (record.tokens) turn.spend(id, usageOf(asObject(record.tokens)));
    const text = asParts(record.content)
      .map((part) => (part.thought ? "" : asText(part.text)))
      .join("");
    const isNew = id === null || !this.#replies.get(id);
    if (isNew) turn.say(text);
    this.#replies.set(id, !isNew || text !== "");
    const calls = asList(record.toolCalls).map(asObject);
    if (isNew && text !== "" && calls.length === 0) turn.stop("completed");
    for (const [index, call] of calls.entries())
      turn.startTool(asLabel(call.id) ?? `${id} ${index}`, asLabel(call.name));
    for (const [index, call] of calls.entries()) this.#endTool(turn, asLabel(call.id) ?? `${id} ${index}`, call);
  }

  #endTool(turn: TurnBuilder, id: string, call: JsonObject): void {
    const { name, status } = call;
    if (status !== "success" && status !== "error" && status !== "cancelled") return;
    const args = asObject(call.args);
    const path = asText(asObject(call.resultDisplay).filePath ?? args.file_path);
    turn.at(asTime(call.timestamp)).endTool(id, status !== "success", EDIT_TOOLS.has(asText(name)) ? [path] : []);
    // A subagent gives its answer by calling this tool.
    if (this.#isSubagent && name === "complete_task" && status === "success" && turn.status === null) {
      turn.say(asText(asObject(args.result).response ?? args.result));
      turn.stop("completed");
    }
  }

  #openNext(): void {
    if (!this.#next) return;
    if (this.#turn) this.done.push(this.#turn.build(true));
    [this.#turn, this.#next, this.#replies] = [this.#next, null, new Map()];
  }
}

function isSoonAfter(time: number | null, earlier: number | null): boolean {
  return time !== null && earlier !== null && time - earlier < REPLAY_MS;
}

/** The prompt as the hook's events spell it, without the parts that Gemini CLI put before it. */
function typedPart(parts: JsonObject[]): TypedPrompt {
  const texts = parts.map(({ text }) => asText(text));
  const start = texts.findIndex((text) => !INJECTED.test(text));
  return typedGeminiPrompt(start < 0 ? "" : texts.slice(start).join(""));
}
