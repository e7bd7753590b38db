// A turn's tokens: which of its sources is believed, and how they divide among its calls.
import { USAGE_COUNTERS, type Usage } from "../../../schema/event.ts";
import { combineUsage, type ModelUsage, sumUsage, type TranscriptUsage } from "../../../schema/model-usage.ts";
import { isFromHook, type Turn } from "./turn.ts";

const PLAIN_CALL = { model: null, provider: null, tier: null, context_over: 0, agent_cost_usd: null };

export function usageOf(turn: Turn): { usage: Usage | null; parts: ModelUsage[] } {
  const { reading, responses, stop, imported_usage = [] } = turn;
  // A stop can carry the previous turn's counters, so alone it is not believed.
  const hooks = responses.some(isFromHook) ? (responses.findLast(({ usage }) => usage)?.usage ?? stop?.usage) : null;
  const whole = reading?.usage ?? (hooks ? { ...hooks, cache_write_1h_tokens: null } : sumUsage(imported_usage));
  if (!whole) return { usage: null, parts: [] };
  const { cache_write_1h_tokens: _, ...usage } = whole;
  const reported = reading?.usage ? reading.usage_by_model : imported_usage;
  return { usage, parts: divide(whole, reported, turn.facts.model?.value ?? null) };
}

/**
 * Divides `whole` into parts that add up to it. What the reported parts leave over becomes one part of the turn's own model.
 * If they add up to more than `whole`, they are ignored.
 */
export function divide(
  whole: TranscriptUsage,
  reported: readonly ModelUsage[] = [],
  model: string | null,
): ModelUsage[] {
  const sum = sumUsage(reported);
  const rest = sum && combineUsage(whole, sum, (all, part) => all - part);
  if (!rest || USAGE_COUNTERS.some((name) => (rest[name] ?? 0) < 0)) return [{ ...PLAIN_CALL, model, ...whole }];
  const parts = reported.map((part) => ({ ...part, model: part.model ?? model }));
  const cache_write_1h_tokens = rest.cache_write_1h_tokens && Math.max(0, rest.cache_write_1h_tokens);
  const hasRest = USAGE_COUNTERS.some((name) => rest[name]);
  return hasRest ? [...parts, { ...PLAIN_CALL, model, ...rest, cache_write_1h_tokens }] : parts;
}
