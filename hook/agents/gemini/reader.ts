// Gemini CLI writes a message again, under the same id, whenever it learns more about it. `$patch` and `$rewindTo`
// change only what the model is shown next. The turns that they remove did happen, so they are not followed.

import { typedGeminiPrompt } from "../../../schema/agents/gemini.ts";
import type { TypedPrompt } from "../../../schema/agents/typed-prompt.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import { diffed, type Edit, replaced } from "../kit/edits.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import { attachInlineData } from "../kit/inline-data.ts";
import { SeenIds } from "../kit/seen-ids.ts";
import { TurnBuilder } from "../kit/turn-builder.ts";
import { asLabel, asList, asObject, asParts, asText, asTime, insideTag, parseJson } from "../kit/values.ts";
import { usageOf } from "./usage.ts";
import { workspaceOf } from "./workspace.ts";

export type Memory = { seen: string };

const EDIT_TOOLS = new Set(["write_file", "replace", "edit"]);
/** What Gemini CLI itself says in the user's name: context, summaries, a shell escape's output and nudges. */
const INJECTED =
  /^\s*(<(session_context|loaded_context|state_snapshot|scratchpad)>|This is the Gemini CLI\. We are setting up|Here is (the|a summary of changes in the) user's editor context|I ran the following shell command:|\[Function Response: |System: Please continue\.$)/;
/** Compression writes the history that it keeps again, under new ids, all within this time. */
const REPLAY_MS = 1000;

const STEERING = "User steering update:";
const PLAN_FEEDBACK = /^Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at.*)?$/s;
/** What shows a torn record to have been something else than a prompt. */
const NOT_A_PROMPT = /^\{"\$|"type":"(gemini|info|warning|error)"|"functionResponse"/;

export class ChatReader implements Reader {
  readonly #scan: Scan<Memory>;
  readonly #seen: SeenIds;
  readonly #cwd: string | null;
  #turn: TurnBuilder | null = null;
  /** The turn's replies, and whether each one's text has been taken. */
  #replies = new Map<unknown, boolean>();
  /** The turn that a prompt will open, unless it proves to be compression's copy of an old one. */
  #next: TurnBuilder | null = null;
  #replayedAt: number | null = null;

  constructor(scan: Scan<Memory>) {
    this.#scan = scan;
    this.#seen = new SeenIds(scan.memory.seen);
    this.#cwd = workspaceOf(scan.source.name);
  }

  take(record: JsonObject): void {
    const { type } = record;
    const time = asTime(record.timestamp);
    if (type === "user") this.#takeUser(record, time);
    else if (type === "gemini") this.#takeReply(record, time);
    else if (type === "error" || (type === "info" && /^(Request|User) cancelled/.test(asText(record.content)))) {
      this.#openNext();
      // Errors of slash commands are recorded too, between turns.
      if (this.#turn?.status === null) this.#turn.at(time).stop(type === "error" ? "error" : "aborted");
    } else if (record.$patch) this.#replayedAt = null;
    else if (!(record.sessionId || record.$set || record.$rewindTo || type === "info" || type === "warning")) {
      this.#scan.unusedRecords++;
    }
  }

  takeFragment(text: string): void {
    if (!NOT_A_PROMPT.test(text)) this.end(true);
  }

  end(isOver: boolean): void {
    this.#openNext();
    if (this.#turn) this.#scan.turns.push(this.#turn.build(isOver));
    this.#turn = null;
  }

  #takeUser(record: JsonObject, time: number | null): void {
    const id = asLabel(record.id);
    const parts = asParts(record.content);
    if (id === null || this.#seen.isRepeat(id) || isSoonAfter(time, this.#replayedAt)) return;
    const steering = parts.map(({ text }) => asText(text)).filter((text) => text.startsWith(STEERING));
    for (const text of steering) this.#turn?.ask(insideTag(text, "user_input")?.trim() ?? "");
    if (steering.length > 0 || parts.some((part) => part.functionResponse)) return;
    // A subagent has one task. What it is told after that is Gemini CLI urging it to finish.
    if (this.#scan.source.isSubagent && (this.#turn || this.#next)) return;
    const { text: prompt, files } = typedPart(parts);
    if (!/\S/.test(prompt) && !parts.some((part) => part.inlineData)) return;
    const turn = this.#prepareNext(id, time);
    // The content of a custom command is its expansion, and that of a follow-up is the stop hook's message.
    turn.ask(typedPart(asParts(record.displayContent)).text || prompt);
    for (const path of files) turn.attach("file", path);
    if (files.length === 0) attachInlineData(turn, parts);
  }

  #prepareNext(generation_id: string, time: number | null): TurnBuilder {
    this.#openNext();
    const { conversationId: conversation_id, isSubagent } = this.#scan.source;
    this.#scan.memory.seen = this.#seen.latest;
    const origin = isSubagent ? "subagent" : "user";
    const cursor = this.#scan.cursorHere();
    this.#next = new TurnBuilder(
      { agent: "gemini", generation_id, conversation_id, origin, cwd: this.#cwd, cursor },
      time,
    );
    return this.#next;
  }

  #takeReply(record: JsonObject, time: number | null): void {
    const id = asLabel(record.id);
    if (Array.isArray(record.content) && !record.model && !record.tokens) {
      if (isSoonAfter(time, this.#next?.startedAt ?? null)) this.#next = null;
      this.#replayedAt = time;
      return;
    }
    if (this.#seen.isRepeat(id) && !this.#replies.has(id)) return;
    // A file can begin in mid-turn, and then the turn has no prompt.
    if (id !== null && !this.#turn && !this.#next) this.#prepareNext(id, time);
    if (!this.#replies.has(id) || id === null) this.#openNext();
    this.#replayedAt = null;
    const turn = this.#turn?.at(time);
    if (!turn) {
      this.#scan.unusedRecords++;
      return;
    }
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
    if (turn.isToolRunning(id)) for (const text of typedAtTool(call)) turn.ask(text);
    const args = asObject(call.args);
    turn
      .at(asTime(call.timestamp))
      .endTool(id, status !== "success", EDIT_TOOLS.has(asText(name)) ? [editOf(call)] : []);
    // A subagent gives its answer by calling this tool.
    if (this.#scan.source.isSubagent && name === "complete_task" && status === "success" && turn.status === null) {
      turn.say(asText(asObject(args.result).response ?? args.result));
      turn.stop("completed");
    }
  }

  #openNext(): void {
    if (!this.#next) return;
    if (this.#turn) this.#scan.turns.push(this.#turn.build(true));
    [this.#turn, this.#next, this.#replies] = [this.#next, null, new Map()];
  }
}

/** The person's answers to the agent's questions, and what they wrote on rejecting its plan. */
function typedAtTool({ name, result }: JsonObject): string[] {
  const output = asText(asObject(asObject(asParts(result)[0]?.functionResponse).response).output);
  if (name === "ask_user") return Object.values(asObject(asObject(parseJson(output)).answers)).map(asText);
  return name === "exit_plan_mode" ? (PLAN_FEEDBACK.exec(output)?.slice(1) ?? []) : [];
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

function editOf({ args, resultDisplay }: JsonObject): Edit {
  const { file_path, old_string, new_string, content } = asObject(args);
  const { filePath = file_path, fileDiff } = asObject(resultDisplay);
  return /^@@ /m.test(asText(fileDiff))
    ? diffed(filePath, fileDiff)
    : replaced(filePath, old_string, new_string ?? content);
}
