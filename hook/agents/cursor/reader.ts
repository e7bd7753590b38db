// A transcript of Cursor has prompts, messages and tool calls, but no ids, tokens, model or tool results.
import type { JsonObject } from "../../../schema/decode.ts";
import type { StopStatus } from "../../../schema/event.ts";
import { patched } from "../kit/edits.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import type { TurnBuilder } from "../kit/turn-builder.ts";
import { asLabel, asObject, asParts, asText, asTime } from "../kit/values.ts";
import { Chat, type Memory } from "./chat.ts";
import { editsOf } from "./edits.ts";
import { workspacesOf } from "./workspace.ts";

const EDIT_TOOLS = new Set(["Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook"]);
const TIMESTAMP =
  /<timestamp>\w+, (\w+ \d+, \d{4}), (\d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)<\/timestamp>/;
const ATTACHED = /^<(?:code_selection|file_contents|file) path="([^"\n]+)"/gm;

export class TranscriptReader implements Reader {
  readonly #scan: Scan<Memory>;
  readonly #chat: Chat;

  constructor(scan: Scan<Memory>) {
    this.#scan = scan;
    this.#chat = new Chat(scan, workspacesOf(scan.source.name));
  }

  take(record: JsonObject): void {
    const chat = this.#chat;
    const parts = asParts(asObject(record.message).content);
    if (record.type === "turn_ended") chat.turn?.stop(statusOf(record));
    else if (record.role === "user" && parts.length > 0) {
      const { prompt, context } = splitPrompt(parts.map(({ text }) => asText(text)).join("\n"));
      const turn = prompt === "" ? null : chat.open(prompt, timeOf(context));
      for (const [, path = ""] of context.matchAll(ATTACHED)) turn?.attach("file", path);
    } else if (record.role === "assistant" && parts.length > 0) {
      // The agent answers with no prompt when a background task ends.
      const turn = chat.turn?.status === null ? chat.turn : chat.open("", null);
      for (const part of parts) takeReply(turn, part);
    } else this.#scan.unusedRecords++;
  }

  takeFragment(text: string): void {
    if (!/^\{"role":"a/.test(text)) this.#chat.close(true);
  }

  end(isOver: boolean): void {
    this.#chat.close(isOver);
  }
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
  if (part.name === "ApplyPatch") turn.edit(patched(input.patch ?? input.input ?? part.input));
  if (EDIT_TOOLS.has(asText(part.name)))
    turn.edit(editsOf(asText(input.path ?? input.file_path ?? input.target_notebook), input));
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
