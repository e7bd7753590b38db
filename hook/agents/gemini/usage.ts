import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptUsage } from "../../../schema/transcript-turn.ts";
import { asCount } from "../kit/values.ts";

export function usageOf(tokens: JsonObject): TranscriptUsage {
  return {
    input_tokens: asCount(tokens.input) + asCount(tokens.tool),
    output_tokens: asCount(tokens.output) + asCount(tokens.thoughts),
    cache_read_tokens: asCount(tokens.cached),
    cache_write_tokens: 0,
    cache_write_1h_tokens: 0,
  };
}
