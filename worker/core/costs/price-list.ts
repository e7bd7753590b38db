// Finds a model in the list of @pydantic/genai-prices, however an agent spells it, and reads its rates through time.
import { calcPrice, type ModelPrice, type PriceCalculation } from "@pydantic/genai-prices";
import { DAY } from "../../../schema/time.ts";

/** Dollars for a million tokens. */
export type GivenRates = Record<"input" | "output", number> &
  Partial<Record<"cache_read" | "cache_write" | "cache_write_1h", number | undefined>>;

/** Rates that hold from the start of a day in UTC until the next period's. Null where none is known. */
export type PricePeriod = { from: number; rates: GivenRates | null };

export type Call = { model: string; provider: string | null; tier: string | null; contextOver: number };

type Listed = { name: string; providerId: string | undefined; found: PriceCalculation };

/** How hard a model was asked to think, which does not change its rates. */
const EFFORT = /-(?:thinking|reasoning|minimal|none|low|medium|x?high|extra|max)(?=(?:-fast)?$)/;
/** The list often takes these for the paid model of the same name. */
const FREE = /[:-]free$/;

/** Spellings that show who serves a model. The group is the name as that provider has it. */
const PROVIDER_SPELLINGS: [providerId: string, spelling: RegExp][] = [
  [
    "aws",
    /(?:^|^arn:aws.*\/|^(?:amazon-)?bedrock\/)((?:[\w-]+\.)?(?:anthropic|openai|amazon|meta|mistral|qwen|deepseek)\.[^/]+)$/,
  ],
  ["google", /([^/]+@(?:\d{8}|default|latest))$/],
  ["openrouter", /^(?:openrouter\/)?([^/]+\/[^/]+?)(?::(?:nitro|floor|online|exacto))?$/],
  ["cursor", /^cursor-(.+)/],
];

/** The oldest is first, and holds from 1970. There is none for a model that the list lacks. */
export function listedPeriods({ model, provider, tier, contextOver }: Call): PricePeriod[] {
  const names = spellingsOf(model);
  if (names.some((name) => FREE.test(name))) return [{ from: 0, rates: { input: 0, output: 0 } }];
  const plain = find(names, provider);
  const fast = plain && tier === "fast" ? findFastClaude(plain) : undefined;
  const listed = fast ?? plain;
  if (!listed) return [];
  const { prices, price_variants = [] } = listed.found.model;
  // For a tier that it does not know on a day, the list answers with the plain price.
  const isTiered = tier !== null && !fast;
  const isOwnModel = listed.found.provider.models.includes(listed.found.model);
  const variants = isTiered && isOwnModel ? price_variants.filter(({ when }) => when.service_tier === tier) : [];
  const startOf = ({ constraint }: (typeof variants)[number] | Extract<typeof prices, unknown[]>[number]): number =>
    constraint?.type === "start_date" ? Date.parse(constraint.start_date) : 0;
  const starts = new Set([0, ...[...(Array.isArray(prices) ? prices : []), ...variants].map(startOf)]);
  return [...starts]
    .sort((a, b) => a - b)
    .map((from) => {
      if (isTiered && !variants.some((variant) => startOf(variant) <= from)) return { from, rates: null };
      // At noon, so that a rate for the night does not stand for the whole day.
      const timestamp = new Date(from + DAY / 2);
      const priceContext = isTiered ? { service_tier: tier } : undefined;
      const price = calcPrice({}, listed.name, { providerId: listed.providerId, timestamp, priceContext });
      return { from, rates: price && ratesIn(price.model_price, contextOver) };
    });
}

/** A name as it is, then as the price list may have it: Cursor writes `claude-4.5-sonnet-thinking` and `gpt-5-high`. */
export function spellingsOf(model: string): string[] {
  const given = model.trim().toLowerCase();
  const bare = given
    .replace(/^(?:.*\/)?(?:(?:[\w-]+\.)?(?:anthropic|openai)\.|cursor-)?/, "")
    .replace(/(?:-v\d+(?::\d+)?(?<=claude.*)|@\w+|:(?:nitro|floor|online|exacto))?(?:\[\w+\])?$/, "");
  const names = [given, bare];
  for (let name = bare; EFFORT.test(name); names.push(name)) name = name.replace(EFFORT, "");
  const plain = (names.at(-1) ?? given).replace(
    /^claude-(\d+)(?:[.-](\d))?-(opus|sonnet|haiku)/,
    (_, major, minor = "0", size) => `claude-${size}-${major}-${minor}`,
  );
  return [...new Set([...names, plain, `${plain}-preview`])];
}

/** The provider that the agent names comes first, then the one that the spelling shows, and last the model's maker. */
function find(names: string[], provider: string | null): Listed | undefined {
  const [given = "", ...plainer] = names;
  const spelled = PROVIDER_SPELLINGS.flatMap(([providerId, spelling]): [string, string][] => {
    const name = spelling.exec(given.replace(/\[\w+\]$/, ""))?.[1];
    return name ? (providerId === "cursor" ? plainer : [name]).map((one) => [one, providerId]) : [];
  });
  const candidates: [string, string | undefined][] = [
    ...(provider ? [[given, provider] satisfies [string, string]] : []),
    ...spelled,
    ...names.map((name): [string, undefined] => [name, undefined]),
  ];
  for (const [name, providerId] of candidates) {
    const listed = lookUp(name, providerId);
    if (listed) return listed;
  }
  return undefined;
}

/** The list has Anthropic's prices for its fast mode only as models of OpenRouter's, which passes them on. */
function findFastClaude({ found }: Listed): Listed | undefined {
  const [, name, major, minor] = /(claude-[a-z]+)-(\d+)(?:[-.](\d)\b)?/.exec(found.model.id) ?? [];
  return name ? lookUp(`anthropic/${name}-${major}${minor ? `.${minor}` : ""}-fast`, "openrouter") : undefined;
}

function lookUp(name: string, providerId: string | undefined): Listed | undefined {
  const found = calcPrice({}, name, { providerId });
  // A fast mode costs several times as much, so its plain model's price would be wrong.
  if (!found || (name.includes("-fast") && !found.model.id.includes("fast"))) return undefined;
  return ratesIn(found.model_price, 0) ? { name, providerId, found } : undefined;
}

function ratesIn(prices: ModelPrice, contextOver: number): GivenRates | null {
  const rate = (key: string): number | undefined => {
    const price = prices[key];
    if (typeof price !== "object") return price;
    return price.tiers.findLast(({ start }) => start <= contextOver)?.price ?? price.base;
  };
  const [input, output] = [rate("input_mtok"), rate("output_mtok")];
  if (input === undefined || output === undefined) return null;
  return {
    input,
    output,
    cache_read: rate("cache_read_mtok"),
    cache_write: rate("cache_write_mtok"),
    cache_write_1h: rate("cache_write_1h_mtok"),
  };
}

/** The list sets itself up at its first use, which is better done in the allowance that an isolate has to start. */
export function warmUpPrices(): void {
  for (const model of ["claude-sonnet-4-5", "gpt-5", "no-such-model"]) lookUp(model, undefined);
}
