// A turn's tokens, divided by all that their price depends on. A turn of 200 calls to one model has one or two parts.
import { USAGE_COUNTERS, type Usage } from "./event.ts";

/** `input_tokens` includes both cache figures, and `output_tokens` includes reasoning. Null is unknown. */
export type TranscriptUsage = Usage & {
  /** The part of `cache_write_tokens` that was kept for an hour, which costs more. */
  cache_write_1h_tokens: number | null;
};

/** The sum of the calls that agree in the first four fields. */
export type ModelUsage = TranscriptUsage & {
  model: string | null;
  /** Who served the model, if the agent says: `amazon-bedrock`, `openrouter`. */
  provider: string | null;
  /** Such as `fast`, `priority` or `flex`. Null is the plain one. */
  tier: string | null;
  /** The highest of `CONTEXT_STEPS` that each call's input exceeded, or 0. */
  context_over: number;
  /** What the agent itself makes of these calls. It counts only where there is no price. */
  agent_cost_usd: number | null;
};

/** The sizes of a call's input above which some model costs more. A test holds them to the price list. */
export const CONTEXT_STEPS = [100_000, 128_000, 200_000, 256_000, 272_000, 512_000];

const COUNTERS = [...USAGE_COUNTERS, "cache_write_1h_tokens"] as const;

export function contextStepOf(inputTokens: number | null): number {
  return CONTEXT_STEPS.findLast((step) => (inputTokens ?? 0) > step) ?? 0;
}

/** Adds up the parts that have the same price, in the order of their first. */
export function joinAlike(parts: Iterable<ModelUsage>): ModelUsage[] {
  const joined = new Map<string, ModelUsage>();
  for (const part of parts) {
    const { model, provider, tier, context_over, agent_cost_usd: cost } = part;
    const key = JSON.stringify([model, provider, tier, context_over, cost === null]);
    const known = joined.get(key);
    const agent_cost_usd = cost === null ? null : cost + (known?.agent_cost_usd ?? 0);
    joined.set(key, known ? { ...combineUsage(known, part, (a, b) => a + b), agent_cost_usd } : part);
  }
  return [...joined.values()];
}

export function sumUsage(parts: readonly TranscriptUsage[]): TranscriptUsage | null {
  const unknown = Object.fromEntries(COUNTERS.map((name) => [name, null])) as TranscriptUsage;
  return parts.length > 0 ? parts.reduce((sum, part) => combineUsage(sum, part, (a, b) => a + b), unknown) : null;
}

/** Joins each counter that either knows. All else is `a`'s. */
export function combineUsage<Kind extends TranscriptUsage>(
  a: Kind,
  b: TranscriptUsage,
  join: (a: number, b: number) => number,
): Kind {
  const joined: TranscriptUsage = { ...a };
  for (const name of COUNTERS) joined[name] = b[name] === null ? a[name] : join(a[name] ?? 0, b[name]);
  return joined as Kind;
}
