// Costs are worked out as they are asked for, and never stored. Each call takes the first of these that there is: the
// operator's own price, the list's on the turn's day, and the agent's own figure.
import type { Exchange } from "../../../schema/api/exchange.ts";
import type { Sums } from "../../../schema/api/totals.ts";
import { addCosts, type Cost, UNKNOWN_COST } from "../../../schema/cost.ts";
import type { Settings } from "../../../schema/settings.ts";
import { toExchange } from "../merge/exchange.ts";
import type { Turn } from "../merge/turn.ts";
import { type Charge, chargeOf, NO_USAGE, readTerms } from "./charges.ts";
import { listedPeriods, type PricePeriod, spellingsOf } from "./price-list.ts";

/** `name` is what `TURNLOG_PRICES` would call it. */
type Price = { name: string; periods: PricePeriod[]; hasAgentCost: boolean };

type Kind = Pick<Charge, "model" | "terms">;

const REMEMBERED_MODELS = 1000;
const REMEMBERED_TERMS = 100;

export class Prices {
  readonly #own: Settings["TURNLOG_PRICES"];
  /** By model, and then by terms. */
  readonly #prices = new Map<string, Map<string, Price>>();

  constructor(own: Settings["TURNLOG_PRICES"]) {
    this.#own = own;
  }

  /** What people see of a turn, with its cost. */
  exchangeOf(turn: Turn): Exchange {
    const exchange = toExchange(turn);
    const at = turn.started_at ?? 0;
    return {
      ...exchange,
      ...this.costOf(exchange.usage_by_model.map(chargeOf), at),
      usage_by_model: exchange.usage_by_model.map((part) => ({ ...part, ...this.costOf([chargeOf(part)], at) })),
    };
  }

  /** Of one turn. It is unknown if any part of it is. */
  costOf(charges: readonly Charge[], at: number): Cost {
    const costs = charges.map((charge) => this.#costOf(charge, at));
    return costs.includes(UNKNOWN_COST) ? UNKNOWN_COST : addCosts(costs);
  }

  /** The cost is not yet rounded. */
  sumsOf(charge: Charge, at: number): Sums {
    const { cost_usd, cost_source } = this.#costOf(charge, at);
    return {
      exchanges: charge.exchanges,
      input_tokens: charge.input_tokens,
      output_tokens: charge.output_tokens,
      cache_read_tokens: charge.cache_read_tokens,
      cache_write_tokens: charge.cache_write_tokens,
      unpriced: cost_usd === null ? charge.with_usage : 0,
      without_usage: charge.terms === NO_USAGE ? charge.exchanges : 0,
      cost_usd,
      cost_source,
    };
  }

  /** The times at which its price changed. */
  changesOf(kind: Kind): number[] {
    const { periods } = this.#priceOf(kind);
    return periods.slice(1).map(({ from }) => from);
  }

  nameOf(kind: Kind): string {
    return this.#priceOf(kind).name;
  }

  #costOf(charge: Charge, at: number): Cost {
    const { periods, hasAgentCost } = this.#priceOf(charge);
    const rates = periods.findLast(({ from }) => from <= at)?.rates;
    if (!rates) return hasAgentCost ? { cost_usd: charge.agent_nanos / 1e9, cost_source: "agent" } : UNKNOWN_COST;
    const { input, output, cache_read = input, cache_write = input, cache_write_1h = 2 * input } = rates;
    const millionths =
      charge.uncached_tokens * input +
      charge.output_tokens * output +
      charge.cache_read_tokens * cache_read +
      (charge.cache_write_tokens - charge.cache_write_1h_tokens) * cache_write +
      charge.cache_write_1h_tokens * cache_write_1h;
    return { cost_usd: millionths / 1e6, cost_source: "list" };
  }

  #priceOf({ model, terms }: Kind): Price {
    const known = this.#prices.get(model)?.get(terms);
    if (known) return known;
    if (this.#prices.size >= REMEMBERED_MODELS) this.#prices.clear();
    const byTerms = this.#prices.get(model) ?? new Map<string, Price>();
    if (byTerms.size >= REMEMBERED_TERMS) byTerms.clear();
    const price = this.#find(model, terms);
    this.#prices.set(model, byTerms.set(terms, price));
    return price;
  }

  #find(model: string, terms: string): Price {
    if (terms === NO_USAGE) return { name: model, periods: [], hasAgentCost: false };
    const [provider, tier, contextOver, hasAgentCost] = readTerms(terms);
    if (model === "") return { name: model, periods: [], hasAgentCost };
    const withTier = (name: string): string => (tier === null ? name : `${name}:${tier.toLowerCase()}`);
    const own = spellingsOf(model)
      .map((name) => this.#own.get(withTier(name)))
      .find(Boolean);
    const periods = own ? [{ from: 0, rates: own }] : listedPeriods({ model, provider, tier, contextOver });
    return { name: withTier(model), periods, hasAgentCost };
  }
}
