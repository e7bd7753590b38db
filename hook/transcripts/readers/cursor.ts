// Cursor records prompts, messages and tool calls, but no ids, tokens, model or tool results.
// A turn's id is made of its prompt, the last time that a prompt named, and how often that pair has come before.
import { dirname, join } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import type { StopStatus } from "../../../schema/event.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import type { TranscriptTurn } from "../../../schema/transcript-turn.ts";
import type { Findings, Source, TranscriptFormat } from "../format.ts";
import { TurnBuilder } from "../turn-builder.ts";
import { asLabel, asObject, asParts, asText, asTime, patchedPaths } from "../values.ts";
import { cursorWorkspaces } from "../workspaces.ts";

export const cursor: TranscriptFormat = {
  agent: "cursor",
  folders: (home) => [join(home, ".cursor")],
  roots: ["projects"],
  subfolders: /^[^/]+(\/agent-transcripts(\/[^/]+(\/subagents)?)?)?$/,
  // The oldest transcripts are plain text, where thoughts cannot be told from answers. They are reported as unreadable.
  paths: /^[^/]+\/agent-transcripts\/(?:(?<parent>[^/]+)\/subagents\/|[^/]+\/)?(?<id>[^/]+)\.(?:jsonl|txt)$/,
  workspaces: cursorWorkspaces,
  subagentFolder: (path) => join(dirname(path), "subagents"),
  read,
};

const EDIT_TOOLS = new Set(["Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook"]);
const TIMESTAMP =
  /<timestamp>\w+, (\w+ \d+, \d{4}), (\d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)<\/timestamp>/;
const ATTACHED = /^<(?:code_selection|file_contents|file) path="([^"\n]+)"/gm;

function* read(records: Iterable<JsonObject>, source: Source, findings: Findings): Generator<TranscriptTurn> {
  let turn: TurnBuilder | null = null;
  let lastTime: number | null = null;
  const counts = new Map<string, number>();
  /** Repeats can be counted only from the start of the file, or from a change of the time. */
  let canCount = !source.isPartial;
  const open = (prompt: string, time: number | null): TurnBuilder | null => {
    if (time !== null && time !== lastTime) {
      canCount ||= lastTime !== null;
      lastTime = time;
      counts.clear();
    }
    if (!canCount) return null;
    const key = shortDigest(`${lastTime} ${prompt}`);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    const generation_id = `${source.fileId.slice(0, 200)}@${key}-${counts.get(key)}`;
    const origin = source.isSubagent ? "subagent" : prompt === "" ? "system" : "user";
    return new TurnBuilder(
      { agent: "cursor", generation_id, conversation_id: source.conversationId, origin, cwd: source.cwd },
      time,
    );
  };
  const build = (ended: TurnBuilder, isOver: boolean): TranscriptTurn => ({ ...ended.build(isOver), ended_at: null });

  for (const record of records) {
    const parts = asParts(asObject(record.message).content);
    if (record.type === "turn_ended") turn?.stop(statusOf(record));
    else if (parts.length === 0) findings.unknownRecords++;
    else if (record.role === "user") {
      const { prompt, context } = splitPrompt(parts.map(({ text }) => asText(text)).join("\n"));
      if (prompt === "") continue;
      if (turn) yield build(turn, true);
      turn = open(prompt, timeOf(context));
      turn?.ask(prompt);
      for (const [, path = ""] of context.matchAll(ATTACHED)) turn?.attach("file", path);
    } else if (record.role === "assistant") {
      // The agent answers with no prompt when a background task ends.
      if (turn?.status) {
        yield build(turn, true);
        turn = open("", null);
      }
      if (turn) for (const part of parts) takeReply(turn, part);
    } else findings.unknownRecords++;
  }
  if (turn) yield build(turn, source.isOver);
}

function takeReply(turn: TurnBuilder, part: JsonObject): void {
  // "[REDACTED]" on a line of its own stands for hidden thoughts.
  if (part.type === "text")
    turn.say(
      asText(part.text)
        .replace(/^\[REDACTED\]$\n*/gm, "")
        .trim(),
    );
  if (part.type !== "tool_use") return;
  const input = asObject(part.input);
  turn.startTool(null, asLabel(part.name));
  if (part.name === "ApplyPatch") turn.edit(patchedPaths(asText(input.patch ?? input.input ?? part.input)));
  if (EDIT_TOOLS.has(asText(part.name))) turn.edit([asText(input.path ?? input.file_path ?? input.target_notebook)]);
}

/** An attached file may quote the tag, and comes first, so the last opening tag counts. Old versions have none. */
function splitPrompt(text: string): { prompt: string; context: string } {
  const end = text.lastIndexOf("</user_query>");
  if (end < 0) return { prompt: /^\s*<[\w-]+[\s>]/.test(text) ? "" : text.trim(), context: "" };
  const atLineStart = `\n${text}`.lastIndexOf("\n<user_query>", end);
  const start = atLineStart >= 0 ? atLineStart : text.lastIndexOf("<user_query>", end);
  if (start < 0) return { prompt: "", context: "" };
  return { prompt: text.slice(start + "<user_query>".length, end).trim(), context: text.slice(0, start) };
}

function timeOf(context: string): number | null {
  const [, date, clock, half, sign = "+", hours = "0", minutes = "00"] = TIMESTAMP.exec(context) ?? [];
  return date ? asTime(`${date} ${clock} ${half} GMT${sign}${hours.padStart(2, "0")}${minutes}`) : null;
}

function statusOf({ status, error }: JsonObject): StopStatus {
  if (status === "aborted" || status === "cancelled" || /^User aborted/i.test(asText(error))) return "aborted";
  return status === "error" ? "error" : "completed";
}
