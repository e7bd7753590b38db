import type { JsonObject } from "../../../schema/decode.ts";
import { blockStop, readStopHook } from "../kit/stop-hooks.ts";
import { asLabel, asObject, asParts, asText } from "../kit/values.ts";
import { type LoopAdapter, type RecordMeaning, tokensIn } from "../loop-adapter.ts";
import { files } from "./files.ts";
import { classifyUserRecord } from "./typed.ts";
import { usageOf } from "./usage.ts";

/** The notice that it has overruled a stop hook names the variable that lifts its limit. */
const LIMIT_NOTICE = "STOP_HOOK_BLOCK_CAP";

export const loops: LoopAdapter = {
  read(recognized, place) {
    const { fields } = recognized;
    return readStopHook(recognized, place, () =>
      /^(Edit|MultiEdit|Write|NotebookEdit)$/.test(fields.text(["tool_name"]) ?? "")
        ? fields.texts(["tool_input.file_path", "tool_input.notebook_path"])
        : null,
    );
  },
  reply: blockStop,
  // The payload's folder follows the agent's `cd`.
  folders: (named, env) => named.concat(env.CLAUDE_PROJECT_DIR || []),
  records: { files, clues: ['"usage"', "[Request interrupted", LIMIT_NOTICE], read: readRecord },
};

function readRecord(record: JsonObject): RecordMeaning | null {
  const message = asObject(record.message);
  if (record.type === "system") return asText(record.content).includes(LIMIT_NOTICE) ? "agent_limit" : null;
  if (record.type === "user") {
    return classifyUserRecord(record, asParts(message.content)).kind === "interrupt" ? "interrupted" : null;
  }
  if (record.isApiErrorMessage) return "failed";
  // Claude Code writes fillers in the model's name.
  if (record.type !== "assistant" || message.model === "<synthetic>") return null;
  return { id: asLabel(message.id), tokens: tokensIn(usageOf(asObject(message.usage))) };
}
