// OpenCode gives its plugins the same messages and parts that it stores, so the plugin and the reader share this.

import type { TypedPrompt } from "../../../schema/agents/typed-prompt.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { StopStatus } from "../../../schema/event.ts";
import type { TranscriptUsage } from "../../../schema/model-usage.ts";
import { diffed, type Edit, patched, replaced, written } from "../kit/edits.ts";
import { asCount, asEpochMs, asObject, asText } from "../kit/values.ts";

/** Marks the text of a loop rule's follow-up, which would otherwise look typed. */
export const FOLLOW_UP = { turnlog: "follow_up" };

/** `opencode run` puts quotes around an argument that has a space. Piped text follows on a new line. */
const ADDED_QUOTES = /^"((?:[^"\\]|\\.)*)"(?=\n|$)/s;
/** The next call follows a tool's result within this time, unless the turn is over. */
const STEP_GAP_MS = 1000;

export function timeOf(holder: JsonObject, name: "created" | "completed" | "updated" | "start" | "end"): number | null {
  return asEpochMs(asObject(holder.time)[name]);
}

/** Whether a prompt came while the agent was at work, given the turn's latest reply. */
export function isMidTurn(prompt: JsonObject, reply: JsonObject | null): boolean {
  if (!reply) return false;
  const busyUntil = (timeOf(reply, "completed") ?? Infinity) + (statusOf(reply) === null ? STEP_GAP_MS : 0);
  return (timeOf(prompt, "created") ?? 0) < busyUntil;
}

/** Null if nobody typed it. Synthetic parts hold files' contents, and OpenCode's own nudges. */
export function typedIn(parts: JsonObject[]): TypedPrompt | null {
  const texts = parts.flatMap(({ type, text, synthetic, ignored, metadata, command }) => {
    if (type === "subtask") return `/${asText(command)}`;
    return type === "text" && !synthetic && !ignored && !asObject(metadata).turnlog ? asText(text) : [];
  });
  const files = parts.flatMap(({ type, source, filename }) =>
    type === "file" ? asText(asObject(source).path ?? filename) : [],
  );
  const unquote = (whole: string, inner: string): string =>
    inner.includes(" ") ? inner.replaceAll('\\"', '"') : whole;
  const text = texts.join("\n").replace(ADDED_QUOTES, unquote).trim();
  return text === "" && files.length === 0 ? null : { text, files: files.filter(Boolean) };
}

export function statusOfError(error: unknown): StopStatus {
  return asObject(error).name === "MessageAbortedError" ? "aborted" : "error";
}

/** Null while the reply is under way, or is followed by another. */
export function statusOf(reply: JsonObject): StopStatus | null {
  if (reply.error) return statusOfError(reply.error);
  return reply.finish && reply.finish !== "tool-calls" && timeOf(reply, "completed") !== null ? "completed" : null;
}

export function usageOf(reply: JsonObject): TranscriptUsage {
  const { input, output, reasoning, cache } = asObject(reply.tokens);
  const { read, write } = asObject(cache);
  return {
    input_tokens: asCount(input) + asCount(read) + asCount(write),
    output_tokens: asCount(output) + asCount(reasoning),
    cache_read_tokens: asCount(read),
    cache_write_tokens: asCount(write),
    cache_write_1h_tokens: 0,
  };
}

/** For a part of the type `tool`. */
export function editsOf({ tool, state }: JsonObject): Edit[] {
  const { filePath, content, oldString, newString, patchText } = asObject(asObject(state).input);
  const { diff } = asObject(asObject(state).metadata);
  if (tool === "write") return [written(filePath, content)];
  if (tool === "edit" || tool === "multiedit")
    return [diff ? diffed(filePath, diff) : replaced(filePath, oldString, newString)];
  return tool === "apply_patch" || tool === "patch" ? patched(patchText) : [];
}
