// As it exits, Claude Code writes what it reckons the conversation has cost so far, for each model.
import type { JsonObject } from "../../../schema/decode.ts";
import type { AgentCost } from "../history.ts";
import { asCount, asDollars, asObject } from "../kit/values.ts";

/** By model, as of the last such record. */
export type CostsSoFar = Record<string, { dollars: number; tokens: number }>;

/**
 * The server has prices for these, so their turns need not be sent again with a figure. A test holds it to the list.
 */
export const LISTED_MODEL =
  /^claude-(?:3-.*|(?:opus-(?:4-[015678]|5|5-5)|sonnet-(?:4-[056]|5|5-5)|haiku-[45]-5|fable-5(?:-1)?)(?:-\d{8})?)$/;

const TOKENS = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

/**
 * Returns the new totals, and what they add to those before. A total that has not grown was reset, and counts whole.
 */
export function readCosts(record: JsonObject, before: CostsSoFar, at: number): [CostsSoFar, AgentCost[]] {
  // For a model that it does not know, Claude Code counts another one's price.
  if (record.hasUnknownModelCost === true) return [before, []];
  const totals = new Map<string, CostsSoFar[string]>();
  for (const [name, value] of Object.entries(asObject(record.modelUsage))) {
    const [model, used] = [plainModelName(name), asObject(value)];
    const dollars = asDollars(used.costUSD);
    const tokens = TOKENS.reduce((sum, field) => sum + asCount(used[field]), 0);
    if (dollars === null || tokens === 0 || LISTED_MODEL.test(model)) continue;
    const known = totals.get(model) ?? { dollars: 0, tokens: 0 };
    totals.set(model, { dollars: known.dollars + dollars, tokens: known.tokens + tokens });
  }
  const added = [...totals].flatMap(([model, total]) => {
    const old = Object.hasOwn(before, model) ? before[model] : undefined;
    const more = { dollars: total.dollars - (old?.dollars ?? 0), tokens: total.tokens - (old?.tokens ?? 0) };
    return more.tokens === 0 ? [] : { at, model, ...(more.tokens > 0 && more.dollars > 0 ? more : total) };
  });
  return [Object.fromEntries(totals), added];
}

/**
 * The totals name a model as it was asked for, such as `us.anthropic.claude-x-v1:0[1m]`, and a message as the API does.
 */
function plainModelName(name: string): string {
  return name.replace(/^.*\banthropic\.|(?:-v\d+(?::\d+)?)?(?:\[\w+\])?$/g, "").replace("@", "-");
}
