import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptUsage } from "../../../schema/transcript-turn.ts";
import type { TurnBuilder } from "../kit/turn-builder.ts";
import { UNKNOWN_USAGE } from "../kit/turn-builder.ts";
import { asCount, asObject } from "../kit/values.ts";

export function usageOf(counts: JsonObject): TranscriptUsage {
  return {
    input_tokens: asCount(counts.inputTokens),
    output_tokens: asCount(counts.outputTokens),
    cache_read_tokens: asCount(counts.cacheReadTokens),
    cache_write_tokens: asCount(counts.cacheWriteTokens),
    cache_write_1h_tokens: 0,
  };
}

/**
 * Version 1.0.60 counts each call's output, and its input only in a sum when the process ends. That is shared out
 * evenly.
 */
export class UncountedCalls {
  #calls: { turn: TurnBuilder; model: string | null }[] = [];

  get isEmpty(): boolean {
    return this.#calls.length === 0;
  }

  add(turn: TurnBuilder, outputTokens: unknown): void {
    turn.spend(null, { ...UNKNOWN_USAGE, output_tokens: asCount(outputTokens) }, { isSum: true });
    this.#calls.push({ turn, model: turn.facts.model ?? null });
  }

  /** `metrics` are the sums by model. A process that was killed has none. */
  settle(metrics: JsonObject): void {
    for (const [model, sums] of Object.entries(metrics)) {
      const calls = this.#calls.filter((call) => (call.model ?? model) === model);
      const count = Math.max(calls.length, asCount(asObject(asObject(sums).requests).count));
      for (const [index, { turn }] of calls.entries()) {
        const shares = Object.entries(asObject(asObject(sums).usage)).map(([name, sum]) => {
          const upTo = (call: number): number => Math.round((asCount(sum) * call) / count);
          return [name, upTo(index + 1) - upTo(index)];
        });
        turn.spend(null, { ...usageOf(Object.fromEntries(shares)), output_tokens: 0 }, { model, isSum: true });
      }
    }
    this.#calls = [];
  }
}
