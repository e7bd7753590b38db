// What `why`, `blame` and `pr` say around an answer: what led to a prompt, and how far the answer can be trusted.
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Exchange, ExchangePage } from "../../../schema/api/exchange.ts";
import type { Author } from "../../../schema/api/lines.ts";
import { askedBefore, LOOKED_BACK, needsContext } from "../../../schema/lines/asked-before.ts";
import type { Checkout } from "./checkout.ts";
import type { Reader } from "./reader.ts";

const REQUESTS_AT_ONCE = 8;

export const NO_MATCH_PROVES_NOTHING =
  "A line without a turn may still be an agent's: short edits, edits by a command such as sed, and turns that were " +
  "not captured leave no fingerprint.";

/** Adds `asked_before` to each turn whose prompt says little by itself. */
export function withContext<Turn extends Exchange | Author>(
  reader: Reader,
  turns: readonly Turn[],
): Promise<(Turn & { asked_before?: Exchange[] })[]> {
  return askEach(turns, async (turn) => {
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

export async function askEach<Item, Result>(
  items: readonly Item[],
  ask: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += REQUESTS_AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + REQUESTS_AT_ONCE).map(ask))));
  }
  return results;
}

/** `lacksSome` says that something went without an answer. */
export type Extent = { turns: readonly { repo: string | null }[]; lacksSome: boolean; isPartial: boolean };

/** What the answer may have missed, or taken in wrongly. */
export async function limitsOf(reader: Reader, checkout: Checkout, extent: Extent): Promise<string[]> {
  const byName = extent.turns.filter(({ repo }) => repo === null).length;
  const project = `the project's name, ${oneLine(checkout.project)}`;
  const isLimited = extent.lacksSome && !(await reader.identity()).can.includes("read_all");
  return [
    isLimited && "You may read only your own turns and those shared with you, so a teammate's would not show.",
    extent.isPartial && "There are more turns than one question compares, so the oldest were left out.",
    checkout.repos.length === 0
      ? `This repository has no remote, so turns were matched by ${project}.`
      : byName > 0 && `Matched by ${project}, for lack of a remote in the record: ${counted(byName, "turn")}.`,
    (await checkout.history.isShallow()) && "This clone is shallow, so older renames and changes are not known.",
  ].filter((note) => typeof note === "string");
}
