import type { JsonObject } from "../../../schema/decode.ts";
import type { Fields } from "../../../schema/fields.ts";
import { blockStop, readStopHook } from "../kit/stop-hooks.ts";
import { asObject, asText, asTime } from "../kit/values.ts";
import { type LoopAdapter, type RecordMeaning, tokensIn } from "../loop-adapter.ts";
import { files } from "./files.ts";
import { usageOf } from "./usage.ts";

const CLUES = ["session.usage_record", "session.error", "abort", "assistant.message", "agentStop"];

export const loops: LoopAdapter = {
  read(recognized, place) {
    const { fields } = recognized;
    const signal = readStopHook(recognized, place, () =>
      /^(write|edit|create|apply_patch)$/i.test(fields.text(["tool_name"]) ?? "")
        ? fields.texts(["tool_input.path", "tool_input.file_path"])
        : null,
    );
    // The conversation's own transcript counts its subagents' calls.
    return signal?.kind === "delegation" ? { ...signal, transcripts: [] } : signal;
  },
  reply: blockStop,
  records: { files, clues: CLUES.map((clue) => `"${clue}"`), read: readRecord, findAnswer },
};

function readRecord({ type, data, agentId }: JsonObject): RecordMeaning | null {
  if (type === "session.usage_record") return { id: null, tokens: tokensIn(usageOf(asObject(asObject(data).usage))) };
  if (agentId) return null;
  return type === "abort" ? "interrupted" : type === "session.error" ? "failed" : null;
}

/**
 * The answer that this stop follows. Records are written late but in order, and the start of this very hook is one of
 * them, with the payload's timestamp. Once that is in the file, so is the answer.
 */
function findAnswer(records: JsonObject[], stop: Fields): string | null {
  const own = records.filter(({ agentId }) => !agentId);
  const isStop = ({ type, data }: JsonObject): boolean =>
    type === "hook.start" && asObject(data).hookType === "agentStop";
  const end = own.findLastIndex(isStop);
  if (asObject(asObject(own[end]?.data).input).timestamp !== asTime(stop.text(["timestamp"]))) return null;
  const reply = own.slice(0, end).findLast(({ type }) => type === "assistant.message");
  return asText(asObject(reply?.data).content);
}
