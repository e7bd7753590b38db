// Some agents run a whole loop within one exchange. Its response is then the loop's different answers, joined by blank
// lines, while the loop's turns hold only the start of each. This puts the two together again.
import type { Loop } from "./api/conversation.ts";
import type { Exchange } from "./api/exchange.ts";

type LoopTurn = Loop["turns"][number];

export type LoopAnswer = Pick<LoopTurn, "decisions"> & { number: number; text: string | null };

/** Empty unless the exchange holds several of the loop's turns. */
export function answersWithin(exchange: Pick<Exchange, "id" | "response">, loop: Loop | undefined): LoopAnswer[] {
  const first = loop?.turns.findIndex(({ exchange_id }) => exchange_id === exchange.id) ?? 0;
  const turns = loop?.turns.filter(({ exchange_id }) => exchange_id === exchange.id) ?? [];
  if (turns.length < 2) return [];
  let rest = exchange.response?.trim() ?? "";
  const taken: string[] = [];
  const answers = turns.map((turn, index): LoopAnswer => {
    const { response: start, decisions } = turn;
    const text = rest.slice(0, lengthAtStart(rest, turn, turns.slice(index + 1)));
    rest = rest.slice(text.length).trimStart();
    if (text) taken.push(text);
    const repeated = turn.response_truncated ? taken.findLast((earlier) => earlier.startsWith(start ?? "")) : undefined;
    return { number: first + index + 1, text: text || (repeated ?? start), decisions };
  });
  // Whatever fits no turn must still be shown.
  const last = answers.at(-1);
  if (last && rest) last.text = [last.text ?? [], rest].flat().join("\n\n");
  return answers;
}

/** How much of `rest` is this turn's answer. None is, if that repeats an earlier one. */
function lengthAtStart(rest: string, { response: start, response_truncated }: LoopTurn, later: LoopTurn[]): number {
  if (start === null || !rest.startsWith(start)) return 0;
  if (!response_truncated) return /^(\s*\n\n|$)/.test(rest.slice(start.length)) ? start.length : 0;
  for (const { response } of later) {
    const end = response === null ? -1 : rest.indexOf(`\n\n${response}`, start.length);
    if (end >= 0) return end;
  }
  return rest.length;
}
