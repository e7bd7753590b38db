import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptUsage } from "../../../schema/transcript-turn.ts";
import type { TurnBuilder } from "../kit/turn-builder.ts";
import { asCount, asLabel, asList, asObject } from "../kit/values.ts";

/**
 * One message can cover several model calls, listed in `iterations`. Calls to an advisor model are not part of the
 * message's own counts, and are added apart.
 */
export function spend(turn: TurnBuilder, id: string | null, usage: JsonObject): void {
  const iterations = asList(usage.iterations).map(asObject);
  const own = iterations.filter(({ type }) => type === "message");
  const sizes = own.map((call) => usageOf(call).input_tokens ?? 0);
  const callSize = own.length > 1 ? sizes.reduce((a, b) => Math.max(a, b)) : undefined;
  turn.spend(id, usageOf(usage), { tier: asLabel(usage.speed), callSize });
  for (const [index, call] of iterations.filter(({ type }) => type === "advisor_message").entries()) {
    turn.spend(id && `${id} advisor ${index}`, usageOf(call), { model: asLabel(call.model) });
  }
}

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
