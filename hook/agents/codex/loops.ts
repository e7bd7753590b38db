import type { JsonObject } from "../../../schema/decode.ts";
import { patched } from "../kit/edits.ts";
import { blockStop, readStopHook } from "../kit/stop-hooks.ts";
import { asLabel, asObject } from "../kit/values.ts";
import { type LoopAdapter, type RecordMeaning, tokensIn } from "../loop-adapter.ts";
import { files } from "./files.ts";
import { usageOf } from "./items.ts";

const FAILED_PATCH = /^(apply_patch verification failed|Exit code: [1-9])/;

export const loops: LoopAdapter = {
  read(recognized, place) {
    const { fields } = recognized;
    return readStopHook(recognized, place, () =>
      fields.text(["tool_name"]) === "apply_patch" && !FAILED_PATCH.test(fields.text(["tool_response"]) ?? "")
        ? patched(fields.text(["tool_input.command", "tool_input"])).map(({ path }) => path)
        : null,
    );
  },
  reply: blockStop,
  records: { files, clues: ['"token_usage_record"', '"token_count"', '"turn_aborted"', '"error"'], read: readRecord },
};

function readRecord(record: JsonObject): RecordMeaning | null {
  const payload = asObject(record.payload);
  const tokensOf = (usage: unknown): number => tokensIn(usageOf(asObject(usage)));
  if (record.type === "token_usage_record")
    return { id: asLabel(payload.response_id), tokens: tokensOf(payload.usage) };
  if (record.type !== "event_msg") return null;
  if (payload.type === "turn_aborted") return "interrupted";
  if (payload.type === "error" || (payload.type === "task_complete" && payload.error)) return "failed";
  if (payload.type !== "token_count") return null;
  // A count is often written again, with the same running total.
  const { total_token_usage, last_token_usage } = asObject(payload.info);
  return { id: `total ${tokensOf(total_token_usage)}`, tokens: tokensOf(last_token_usage), isSummary: true };
}
