// An estimate at list prices. A turn sums many calls, so its total says nothing of any one call's context: every token is
// priced at the model's base rate, never at a long-context tier. Today's prices apply to old exchanges too.

import { calcPrice, type ModelPrice } from "@pydantic/genai-prices";
import type { Exchange } from "../../schema/api/exchange.ts";
import type { Settings } from "../../schema/settings.ts";
import { DAY } from "../../schema/time.ts";
import type { TranscriptUsage } from "../../schema/transcript-turn.ts";
import { toExchange } from "./merge/exchange.ts";
import type { Turn } from "./merge/turn.ts";

/** Dollars for a million tokens. */
type Rates = Record<"input" | "output" | "cache_read" | "cache_write" | "cache_write_1h", number>;

/** The kinds of token that have a rate each. One-hour writes are a part of `cache_write_tokens`. */
export const PRICED_TOKENS = [
  "uncached_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "cache_write_1h_tokens",
] as const;
export type PricedTokens = Record<(typeof PRICED_TOKENS)[number], number>;

const REMEMBERED_MODELS = 1000;
/** How hard a model was asked to think, which does not change its rates. */
const EFFORT = /-(?:thinking|reasoning|minimal|none|low|medium|x?high|extra|max)(?=(?:-fast)?$)/;

export class Prices {
  readonly #own: Settings["TURNLOG_PRICES"];
  readonly #rates = new Map<string, Rates | null>();

  constructor(own: Settings["TURNLOG_PRICES"]) {
    this.#own = own;
  }

  /** Null for a model without a price. */
  costOf(model: string | null, tokens: PricedTokens): number | null {
    const rates = model ? this.#ratesOf(model) : null;
    if (!rates) return null;
    const millionths =
      tokens.uncached_tokens * rates.input +
      tokens.output_tokens * rates.output +
      tokens.cache_read_tokens * rates.cache_read +
      (tokens.cache_write_tokens - tokens.cache_write_1h_tokens) * rates.cache_write +
      tokens.cache_write_1h_tokens * rates.cache_write_1h;
    return millionths / 1e6;
  }

  /** What people see of a turn, with its cost. */
  exchangeOf(turn: Turn): Exchange {
    const exchange = toExchange(turn);
    return {
      ...exchange,
      cost_usd: exchange.usage && roundCost(this.costOf(exchange.model, pricedTokensOf(turn, exchange))),
    };
  }

  #ratesOf(model: string): Rates | null {
    if (!this.#rates.has(model)) {
      if (this.#rates.size >= REMEMBERED_MODELS) this.#rates.clear();
      const names = spellingsOf(model);
      const own = names.map((name) => this.#own.get(name)).find(Boolean);
      const rates = own ?? names.map(listedRates).find(Boolean);
      this.#rates.set(model, rates ? withCacheRates(rates) : null);
    }
    return this.#rates.get(model) ?? null;
  }
}

/** The price list sets itself up at its first use, which is better done in the allowance that an isolate has to start. */
export function warmUpPrices(): void {
  for (const model of ["claude-sonnet-4-5", "gpt-5", "no-such-model"]) listedRates(model);
}

export function pricedTokensOf({ reading }: Turn, { usage }: Exchange): PricedTokens {
  return pricedTokensIn(usage && { ...usage, cache_write_1h_tokens: reading?.usage?.cache_write_1h_tokens ?? null });
}

export function pricedTokensIn(usage: TranscriptUsage | null): PricedTokens {
  const [cache_read_tokens, cache_write_tokens] = [usage?.cache_read_tokens ?? 0, usage?.cache_write_tokens ?? 0];
  return {
    uncached_tokens: Math.max(0, (usage?.input_tokens ?? 0) - cache_read_tokens - cache_write_tokens),
    output_tokens: usage?.output_tokens ?? 0,
    cache_read_tokens,
    cache_write_tokens,
    cache_write_1h_tokens: Math.min(usage?.cache_write_1h_tokens ?? 0, cache_write_tokens),
  };
}

/** To a hundred-millionth of a dollar, so that the order in which costs were added does not show. */
export function roundCost(dollars: number | null): number | null {
  return dollars === null ? null : Math.round(dollars * 1e8) / 1e8;
}

/** A name as it is, then as the price list may have it: Cursor writes `claude-4.5-sonnet-thinking` and `gpt-5-high`. */
function spellingsOf(model: string): string[] {
  const given = model.trim().toLowerCase();
  const names = [
    given,
    given.replace(/^(?:.*\/|(?:\w+\.)?anthropic\.|cursor-)/, "").replace(/-v\d+:\d+$|\[\w+\]$/, ""),
  ];
  for (let name = names[1] ?? given; EFFORT.test(name); names.push(name)) name = name.replace(EFFORT, "");
  const plain = (names.at(-1) ?? given).replace(
    /^claude-(\d+)(?:[.-](\d))?-(opus|sonnet|haiku)/,
    (_, major, minor = "0", size) => `claude-${size}-${major}-${minor}`,
  );
  return [...new Set([...names, plain, `${plain}-preview`])];
}

function listedRates(name: string): (Partial<Rates> & Pick<Rates, "input" | "output">) | null {
  // At noon, so that a rate for the night does not stand for the whole day.
  const timestamp = new Date((Math.floor(Date.now() / DAY) + 0.5) * DAY);
  const listed = calcPrice({}, name, { timestamp });
  // A fast mode costs several times as much, so its plain model's price would be wrong.
  if (!listed || (name.includes("-fast") && !listed.model.id.includes("fast"))) return null;
  const base = (key: keyof ModelPrice): number | undefined => {
    const price = listed.model_price[key];
    return typeof price === "object" ? price.base : price;
  };
  const [input, output] = [base("input_mtok"), base("output_mtok")];
  if (input === undefined || output === undefined) return null;
  return {
    input,
    output,
    cache_read: base("cache_read_mtok"),
    cache_write: base("cache_write_mtok"),
    cache_write_1h: base("cache_write_1h_mtok"),
  };
}

function withCacheRates({
  input,
  output,
  cache_read,
  cache_write,
  cache_write_1h,
}: NonNullable<ReturnType<typeof listedRates>>): Rates {
  return {
    input,
    output,
    cache_read: cache_read ?? input,
    cache_write: cache_write ?? input,
    cache_write_1h: cache_write_1h ?? 2 * input,
  };
}
