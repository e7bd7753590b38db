import type { Exchange, ExchangePage } from "../../../schema/api/exchange.ts";
import type { Author } from "../../../schema/api/lines.ts";
import { askedBefore, LOOKED_BACK, needsContext } from "../../../schema/lines/asked-before.ts";
import type { Reader } from "./reader.ts";

const REQUESTS_AT_ONCE = 8;

/** Adds `asked_before` to each turn whose prompt says little by itself. */
export function withAskedBefore<Turn extends Exchange | Author>(
  reader: Reader,
  turns: readonly Turn[],
): Promise<(Turn & { asked_before?: Exchange[] })[]> {
  return mapConcurrently(turns, async (turn) => {
    if (!needsContext(turn)) return turn;
    const query = {
      conversation_id: turn.conversation_id ?? "",
      until: turn.started_at,
      status: "all",
      limit: LOOKED_BACK,
    };
    const { exchanges } = await reader.get<ExchangePage>("/v1/exchanges", query, "exchanges");
    return { ...turn, asked_before: askedBefore(turn, exchanges) };
  });
}

export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  ask: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += REQUESTS_AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + REQUESTS_AT_ONCE).map(ask))));
  }
  return results;
}
