import { shellWord } from "../../../hook/system/shell.ts";
import type { ExchangePage } from "../../../schema/api/exchange.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { isSentence } from "../../../schema/search/sentence.ts";
import { type Filters, readFilters } from "./filters.ts";
import { formatTime, printTurns } from "./format.ts";
import type { Query, Reader } from "./reader.ts";
import { printJson, remark } from "./terminal.ts";

/** A page ends early when it has used up the server's budget of work. After this many, the user must ask for more. */
const MOST_EARLY_ENDS = 5;

export type SearchOptions = Filters & {
  sort?: "time" | "relevance";
  order?: "desc" | "asc";
  limit: number;
  cursor?: string;
  tz: string;
  json?: boolean;
};

export async function search(reader: Reader, words: readonly string[], options: SearchOptions): Promise<void> {
  const { order, limit, cursor, tz } = options;
  const filters = readFilters(options, tz);
  const q = words.join(" ").trim() || undefined;
  const query = { status: "all", ...filters, q, order, cursor, tz };
  const byRelevance = (): Promise<ExchangePage> => readPages(reader, { ...query, sort: "relevance" }, limit);

  let sort = options.sort ?? (q && !order && isSentence(q) ? "relevance" : "time");
  let page = await (sort === "relevance" ? byRelevance() : readPages(reader, query, limit));
  if (q && sort === "time" && !options.sort && !cursor && page.exchanges.length === 0 && page.next_cursor === null) {
    [sort, page] = ["relevance", await byRelevance()];
    if (page.exchanges.length > 0)
      remark("Nothing has all of these words. These are the best matches for any of them.\n");
  }

  if (options.json) printJson({ ...page, sort });
  else printTurns(reader, page.exchanges, tz);
  if (page.next_cursor !== null) {
    const reached = page.searched_back_to && formatTime(page.searched_back_to, tz);
    const state = reached
      ? `The search has only looked ${order === "asc" ? "up" : "back"} to ${reached}.`
      : "There are more.";
    const flags = `${sort === "relevance" ? "--sort relevance " : ""}--cursor ${shellWord(page.next_cursor)}`;
    remark(`${state} To go on, add ${flags}`);
  } else if (page.exchanges.length === 0) remark("Nothing was found.");
}

/** Joins the server's pages into one of `limit` exchanges. */
async function readPages(reader: Reader, query: Query, limit: number): Promise<ExchangePage> {
  const exchanges: ExchangePage["exchanges"] = [];
  for (let { cursor } = query, earlyEnds = 0; ; ) {
    const wanted = Math.min(limit - exchanges.length, LIMITS.pageItems);
    const page = await reader.get<ExchangePage>("/v1/exchanges", { ...query, cursor, limit: wanted }, "exchanges");
    exchanges.push(...page.exchanges);
    if (page.searched_back_to) earlyEnds++;
    if (page.next_cursor === null || exchanges.length >= limit || earlyEnds === MOST_EARLY_ENDS) {
      return { ...page, exchanges };
    }
    cursor = page.next_cursor;
  }
}
