import type { JsonObject } from "../../../schema/decode.ts";
import { blockStop, readStopHook } from "../kit/stop-hooks.ts";
import { type LoopAdapter, type RecordMeaning, tokensIn } from "../loop-adapter.ts";
import { files } from "./files.ts";
import { loggedCall } from "./usage.ts";

export const loops: LoopAdapter = {
  read(recognized, place) {
    const { fields } = recognized;
    const signal = readStopHook(recognized, place, () =>
      /^(write_file|edit|notebook_edit)$/.test(fields.text(["tool_name"]) ?? "")
        ? fields.texts(["tool_input.file_path", "tool_input.notebook_path"])
        : null,
    );
    // The prompt's hook runs again after each tool call, with nothing typed.
    if (signal?.kind === "prompt" && signal.text.trim() === "") return null;
    // The conversation's own transcript counts its subagents' calls.
    return signal?.kind === "delegation" ? { ...signal, transcripts: [] } : signal;
  },
  reply: blockStop,
  folders: (named, env) => named.concat(env.QWEN_PROJECT_DIR || []),
  records: { files, clues: ['"qwen-code.api_'], read: readRecord },
};

function readRecord(record: JsonObject): RecordMeaning | null {
  const call = loggedCall(record);
  if (call?.usage === "failed") return call.isOfTurn ? "failed" : null;
  return call && { id: null, tokens: tokensIn(call.usage) };
}
