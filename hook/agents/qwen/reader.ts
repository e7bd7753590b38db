// A turn is named by its prompt's record, whose id a fork's copy keeps. An interrupt leaves no record, and neither does
// a stop hook's follow-up.

import fs from "node:fs";
import { join, sep } from "node:path";
import { typedQwenPrompt } from "../../../schema/agents/qwen.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { Cursor } from "../history.ts";
import { diffed, type Edit, replaced, written } from "../kit/edits.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import { attachInlineData } from "../kit/inline-data.ts";
import { readHead } from "../kit/open-file.ts";
import type { TurnBuilder, TurnFacts } from "../kit/turn-builder.ts";
import { TurnSequence } from "../kit/turn-sequence.ts";
import { asLabel, asList, asObject, asParts, asText, asTime, parseJson } from "../kit/values.ts";
import { loggedCall, usageOf } from "./usage.ts";

/** What shows a torn record to have been something else than a prompt. */
const NOT_A_PROMPT = /"type":"(assistant|tool_result|system)"/;
/** A prompt follows the record of its command within this time. */
const PREAMBLE_MS = 60_000;

/** What the record before a prompt's tells of it: a custom command as it was typed, or the files that it mentions. */
type Preamble = { cursor: Cursor; time: number | null; command: string; files: string[] };

export function subagentFolder(chatPath: string, conversationId: string): string {
  return join(chatPath.slice(0, chatPath.lastIndexOf(`${sep}chats${sep}`)), "subagents", conversationId);
}

export class ChatReader implements Reader {
  readonly #scan: Scan<object>;
  readonly #turns: TurnSequence;
  #preamble: Preamble | null = null;

  constructor(scan: Scan<object>) {
    this.#scan = scan;
    this.#turns = new TurnSequence(scan.turns);
  }

  take(record: JsonObject): void {
    const { type } = record;
    const time = asTime(record.timestamp);
    this.#scan.agentVersion = asLabel(record.version) ?? this.#scan.agentVersion;
    if (type === "user") this.#takeUser(record, time);
    else if (type === "assistant") this.#takeReply(record, time);
    else if (type === "tool_result") this.#takeResults(record, time);
    else if (type === "system") this.#takeSystem(record, time);
    else this.#scan.unusedRecords++;
  }

  takeFragment(text: string): void {
    if (!NOT_A_PROMPT.test(text)) this.end(true);
  }

  end(isOver: boolean): void {
    this.#turns.close(isOver);
  }

  #takeUser(record: JsonObject, time: number | null): void {
    const { subtype } = record;
    const { current } = this.#turns;
    const preamble = this.#preamble && (time ?? 0) - (this.#preamble.time ?? 0) < PREAMBLE_MS ? this.#preamble : null;
    this.#preamble = null;
    if (subtype === "mid_turn_user_message" && current) {
      this.#turns.steer(typedIn(record));
      return;
    }
    // A notice quotes a tool's output, and can also come in mid-turn.
    const isOwn = subtype === "notification" || subtype === "cron" || subtype === "goal_runtime";
    if (isOwn && current?.status === null) return;
    const facts = { ...this.#factsOf(record), cursor: preamble?.cursor ?? this.#scan.cursorHere() };
    const turn = this.#turns.open(isOwn && facts.origin === "user" ? { ...facts, origin: "system" } : facts, time);
    if (!isOwn) turn.ask(preamble?.command || typedIn(record));
    for (const path of preamble?.files ?? []) turn.attach("file", path);
    if (!isOwn && !preamble?.files.length) attachInlineData(turn, asParts(asObject(record.message).parts));
  }

  #takeReply(record: JsonObject, time: number | null): void {
    const { isSubagent } = this.#scan.source;
    // A subagent's text and its tool calls are records of their own, so more work after a text is no follow-up.
    if (isSubagent) this.#turns.steer("");
    const turn = this.#turns.call(time, () => this.#factsOf(record));
    turn.visit(asText(record.cwd));
    turn.facts.model = asLabel(record.model) ?? turn.facts.model;
    const counts = asObject(record.usageMetadata);
    const { promptTokenCount, candidatesTokenCount, cachedContentTokenCount, totalTokenCount } = counts;
    turn.spend(null, usageOf(promptTokenCount, candidatesTokenCount, cachedContentTokenCount, totalTokenCount));
    const parts = asParts(asObject(record.message).parts);
    const text = parts.map((part) => (part.thought ? "" : asText(part.text))).join("");
    turn.say(text);
    const calls = parts.flatMap(({ functionCall }) => (functionCall ? [asObject(functionCall)] : []));
    for (const { id, name, args } of calls) turn.startTool(asLabel(id), asLabel(name), editsOf(name, asObject(args)));
    if (calls.length === 0 && text !== "") turn.stop("completed");
  }

  #takeResults(record: JsonObject, time: number | null): void {
    const turn = this.#turns.current?.at(time);
    const result = asObject(record.toolCallResult);
    for (const { functionResponse } of asParts(asObject(record.message).parts)) {
      if (turn) endTool(turn, asObject(functionResponse), result);
    }
  }

  #takeSystem(record: JsonObject, time: number | null): void {
    const { rawCommand, sentToModel, filesRead } = asObject(record.systemPayload);
    if (record.subtype === "at_command" || (record.subtype === "slash_command" && sentToModel === true)) {
      const files = asList(filesRead).map(asText);
      const command = asText(rawCommand) || (this.#preamble?.command ?? "");
      this.#preamble = { cursor: this.#preamble?.cursor ?? this.#scan.cursorHere(), time, command, files };
    }
    const call = loggedCall(record);
    if (!call) return;
    const model = asLabel(call.event.model);
    if (call.usage === "failed") {
      if (!call.isOfTurn || !this.#turns.current) return;
      const turn = this.#turns.call(time, () => this.#factsOf(record));
      turn.facts.model ??= model;
      turn.stop("error");
    } else if (!call.isOfTurn && !record.forkedFrom && !this.#hasOwnFile(call.promptId)) {
      this.#turns.spendOutsideTurn(this.#factsOf(record), time, call.usage, { model });
    }
  }

  /** A subagent's calls are logged as SESSION#AGENT#ROUND, and are counted from its own file if it has one. */
  #hasOwnFile(promptId: string): boolean {
    const { name, conversationId } = this.#scan.source;
    const [, agentId] = /#([\w.:-]+)#\d+$/.exec(promptId) ?? [];
    return agentId !== undefined && fs.existsSync(join(subagentFolder(name, conversationId), `agent-${agentId}.jsonl`));
  }

  #factsOf(record: JsonObject): TurnFacts {
    const { source, agentVersion } = this.#scan;
    return {
      agent: "qwen",
      agent_version: agentVersion,
      generation_id: asLabel(record.uuid) ?? `${source.fileId}@${this.#scan.cursorHere().offset}`,
      conversation_id: source.conversationId,
      origin: source.isSubagent ? "subagent" : "user",
      copied: Boolean(record.forkedFrom),
      cwd: asText(record.cwd) || null,
      branch: asLabel(record.gitBranch),
      model: source.isSubagent ? subagentModel(source.name) : null,
    };
  }
}

/** The first part was typed, and the rest are files and hooks' context. `displayText` shortens a long paste. */
function typedIn(record: JsonObject): string {
  const shown = asText(asObject(record.systemPayload).displayText);
  if (shown !== "" && !shown.includes("[Pasted Content")) return typedQwenPrompt(shown);
  const texts = asParts(asObject(record.message).parts).map(({ text }) => asText(text));
  return typedQwenPrompt(texts.find((text) => !/^\s*<system-reminder>.*<\/system-reminder>\s*$/s.test(text)) ?? "");
}

function editsOf(tool: unknown, args: JsonObject): Edit[] {
  if (tool === "write_file") return [written(args.file_path, args.content)];
  if (tool === "edit" || tool === "replace") return [replaced(args.file_path, args.old_string, args.new_string)];
  return tool === "notebook_edit" ? [asText(args.notebook_path)] : [];
}

/** A subagent's results have no status. */
function endTool(turn: TurnBuilder, response: JsonObject, { status, resultDisplay }: JsonObject): void {
  const id = asLabel(response.id);
  if (!turn.isToolRunning(id)) return;
  const { type, answers, filePath, fileDiff } = asObject(resultDisplay);
  if (type === "ask_user_question_answers") for (const one of asList(answers)) turn.ask(asText(asObject(one).answer));
  const hasFailed = Boolean(asObject(response.response).error) || (status !== undefined && status !== "success");
  turn.endTool(id, hasFailed, filePath && fileDiff ? [diffed(filePath, fileDiff)] : undefined);
}

/** Its records name no model. */
function subagentModel(path: string): string | null {
  const about = asObject(parseJson(readHead(path.replace(/\.jsonl$/, ".meta.json"))));
  return asLabel(about.model) ?? asLabel(asObject(about.persistedCliFlags).model);
}
