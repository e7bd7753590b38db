import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptUsage } from "../../../schema/transcript-turn.ts";
import { asCount, asObject } from "../kit/values.ts";

export function usageOf(usage: JsonObject): TranscriptUsage {
  const read = asCount(usage.cache_read_input_tokens);
  const written = asCount(usage.cache_creation_input_tokens);
  return {
    input_tokens: asCount(usage.input_tokens) + read + written,
    output_tokens: asCount(usage.output_tokens),
    cache_read_tokens: read,
    cache_write_tokens: written,
    cache_write_1h_tokens: Math.min(written, asCount(asObject(usage.cache_creation).ephemeral_1h_input_tokens)),
  };
}
