// Pi gives its extensions the same messages that it records, so the plugin and the reader share this.

import type { TypedPrompt } from "../../../schema/agents/typed-prompt.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { StopStatus } from "../../../schema/event.ts";
import type { TranscriptUsage } from "../../../schema/model-usage.ts";
import { type Edit, replaced, written } from "../kit/edits.ts";
import { asCount, asEpochMs, asList, asObject, asParts, asText } from "../kit/values.ts";

const FILE_START = /<file name="((?:\/|[A-Z]:|\\\\)[^"\n]{1,1024})">/g;
const FILE_END = "</file>";
const SKILL_START = /^<skill name="([^"\n]+)" location="[^"\n]*">\n/;
const SKILL_END = "\n</skill>";

/** A record's own id is too short to be unique, is not known when the prompt is sent, and is lacking in version 1. */
export function turnIdOf(sessionId: string, prompt: JsonObject): string {
  return `${sessionId}@${timeOf(prompt) ?? 0}`;
}

/** For a prompt, when it was typed. */
export function timeOf({ timestamp }: JsonObject): number | null {
  return asEpochMs(timestamp);
}

export function textOf({ content }: JsonObject): string {
  return asParts(content)
    .flatMap(({ type, text }) => (type === "text" ? asText(text) : []))
    .join("\n");
}

/**
 * `@file` puts a file's content before the prompt, and `/skill:NAME` a skill's. Either can hold its own closing tag.
 */
export function typedIn(prompt: JsonObject): TypedPrompt {
  const text = textOf(prompt);
  const [, skill] = SKILL_START.exec(text) ?? [];
  const after = (tag: string): string =>
    text.includes(tag) ? text.slice(text.lastIndexOf(tag) + tag.length).trim() : "";
  if (skill) return { text: `/skill:${skill} ${after(SKILL_END)}`.trim(), files: [] };
  const starts = [...text.matchAll(FILE_START)];
  if (!starts[0]) return { text, files: [] };
  const outer = starts.filter(({ index }, place) => place === 0 || text.endsWith(`${FILE_END}\n`, index));
  const typed = [text.slice(0, starts[0].index).trim(), after(FILE_END)];
  return { text: typed.filter(Boolean).join("\n\n"), files: outer.map(([, path = ""]) => path) };
}

/** Null while a tool is being called. */
export function statusOf({ stopReason }: JsonObject): StopStatus | null {
  if (stopReason === "toolUse") return null;
  return stopReason === "error" || stopReason === "aborted" ? stopReason : "completed";
}

export function usageOf(usage: unknown): TranscriptUsage {
  const { input, output, cacheRead, cacheWrite, cacheWrite1h } = asObject(usage);
  return {
    input_tokens: asCount(input) + asCount(cacheRead) + asCount(cacheWrite),
    output_tokens: asCount(output),
    cache_read_tokens: asCount(cacheRead),
    cache_write_tokens: asCount(cacheWrite),
    cache_write_1h_tokens: asCount(cacheWrite1h),
  };
}

/** Older versions make one replacement in a call. */
export function editsOf(tool: unknown, input: JsonObject): Edit[] {
  if (tool === "write") return [written(input.path, input.content)];
  const changes = tool === "edit" ? asList(input.edits ?? [input]).map(asObject) : [];
  return changes.map(({ oldText, newText }) => replaced(input.path, oldText, newText));
}
