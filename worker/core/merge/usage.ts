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
  const told = reading?.usage ? reading.usage_by_model : imported_usage;
  return { usage, parts: divide(whole, told, turn.facts.model?.value ?? null) };
}

/**
 * Parts that add up to `whole`. What the told ones leave over is a plain call of the turn's model, and so is all of it if
 * they claim more than there is.
 */
export function divide(whole: TranscriptUsage, told: readonly ModelUsage[] = [], model: string | null): ModelUsage[] {
  const sum = sumUsage(told);
  const rest = sum && combineUsage(whole, sum, (all, part) => all - part);
  if (!rest || USAGE_COUNTERS.some((name) => (rest[name] ?? 0) < 0)) return [{ ...PLAIN_CALL, model, ...whole }];
  const parts = told.map((part) => ({ ...part, model: part.model ?? model }));
  const cache_write_1h_tokens = rest.cache_write_1h_tokens && Math.max(0, rest.cache_write_1h_tokens);
  const hasRest = USAGE_COUNTERS.some((name) => rest[name]);
  return hasRest ? [...parts, { ...PLAIN_CALL, model, ...rest, cache_write_1h_tokens }] : parts;
}
