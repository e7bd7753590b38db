// Most of a Claude Code transcript is tool output and bookkeeping, which can be told from a line's first bytes.
// A quote inside a JSON string is escaped, so these patterns match only real keys. A line in another order is parsed.
import type { JsonObject } from "../../../schema/decode.ts";

/** A shorter line is parsed as fast as it is skimmed. */
const SHORT_LINE_BYTES = 2000;
const HEAD_BYTES = 600;

/** The keys with plain values that come before a record's first nested object. */
const LEADING_KEYS = String.raw`^\{(?:"\w+":(?:"[^"\\]*"|[\w.]+),)*?`;
const IGNORED = new RegExp(
  `${LEADING_KEYS}(?:"type":"(?:progress|file-history-snapshot|api-request[\\w-]*|call-started)"|"attachment":\\{"type":"(?!queued_command|file"|already_read_file|pdf_reference|selected_lines_in_ide|directory))`,
);
const TOOL_RESULT = new RegExp(
  String.raw`${LEADING_KEYS}"type":"user","message":\{"role":"user","content":\[\{"tool_use_id":"([\w-]+)","type":"tool_result",`,
);
const AFTER_MESSAGE = /^\}\]\},"uuid":"[\w-]+","timestamp":"([^"]+)"/;

export function skimClaudeCode(line: Buffer): JsonObject | null | undefined {
  if (line.length < SHORT_LINE_BYTES) return undefined;
  const head = line.toString("latin1", 0, HEAD_BYTES);
  // A line that was torn may go on with another record, and only a record of the conversation has a parent.
  if (line.includes('{"parentUuid":', 1)) return undefined;
  if (IGNORED.test(head)) return null;
  const [start, id] = TOOL_RESULT.exec(head) ?? [];
  if (!start || !head.includes('"isSidechain":false')) return undefined;
  const end = line.indexOf('}]},"uuid":"', start.length);
  if (end < 0) return undefined;
  const result = line.subarray(start.length, end);
  const timestamp = AFTER_MESSAGE.exec(line.toString("latin1", end, end + 120))?.[1];
  if (!timestamp || result.includes('_use_id":"')) return undefined;
  // A refusal, or the result of a question, can hold what the person typed.
  if (result.includes('_error":true') || line.includes('"answers":{', end)) return undefined;
  if (line.includes('"structuredPatch":[{', end)) return undefined;
  const content = [{ type: "tool_result", tool_use_id: id }];
  return { type: "user", isSidechain: false, timestamp, message: { content } };
}
