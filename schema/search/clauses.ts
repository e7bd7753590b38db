import { BREAK, fold, splitCamelCase, termsOf } from "./fold.ts";

/** A word or a quoted phrase. It matches where the terms of any one spelling stand in a row. */
export type Clause = { spellings: string[][]; isPrefix: boolean };

const PIECE = /["“”„](?<phrase>[^"“”„]*)["“”„](?<star>\*?)|(?<word>[^\s"“”„,;，、。；！？]+)/g;

/** A query's words and phrases. Any string is a query: only quotes and a final `*` mean anything. */
export function piecesOf(q: string): string[] {
  const pieces = [...q.matchAll(PIECE)].map(({ groups = {} }) => groups.word ?? `${groups.phrase}${groups.star}`);
  return [...new Set(pieces)];
}

/** None for a piece without a letter or a digit. `others` are further spellings, which an unspaced script does without. */
export function readClause(piece: string, others: string[][] = []): Clause[] {
  const folded = fold(piece);
  const [whole = [], parts = []] = [folded, splitCamelCase(folded)].map(termsOf);
  if (whole.length === 0) return [];
  const spellings = [whole, ...(parts.length > whole.length ? [parts] : [])];
  // An unspaced script is indexed by character, so there every word is a prefix already.
  if (whole.at(-1) === BREAK) return [{ spellings: spellings.map((terms) => terms.slice(0, -1)), isPrefix: false }];
  return [{ spellings: [...others, ...spellings], isPrefix: /\*[).?!:]{0,3}$/.test(piece) }];
}
