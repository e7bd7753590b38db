// Spreads an agent's own figure for a conversation over its turns and its subagents', by their tokens.
import type { ModelUsage } from "../../schema/model-usage.ts";
import type { AgentCost, HistoryTurn } from "../agents/history.ts";

/** A turn takes the first figure that was recorded after it began. Until there is one, it has none. */
export function withAgentCosts(turn: HistoryTurn, costs: readonly AgentCost[]): HistoryTurn {
  const later = costs.filter(({ at }) => at >= Date.parse(turn.started_at ?? ""));
  if (later.length === 0) return turn;
  const spread = (parts: ModelUsage[]): ModelUsage[] =>
    parts.map((part) => {
      const cost = later.find(({ model }) => part.model === model || part.model?.endsWith(`.${model}`));
      const tokens = (part.input_tokens ?? 0) + (part.output_tokens ?? 0);
      return cost ? { ...part, agent_cost_usd: (cost.dollars * tokens) / cost.tokens } : part;
    });
  return {
    ...turn,
    usage_by_model: spread(turn.usage_by_model),
    iterations: turn.iterations.map((one) => ({ ...one, usage_by_model: spread(one.usage_by_model) })),
  };
}
