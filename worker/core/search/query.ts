import type { Exchange } from "../../../schema/api/exchange.ts";
import { indexedTexts } from "./document.ts";
import { BREAK, fold, splitCamelCase, termsOf } from "./fold.ts";
import { wholePathTerm } from "./paths.ts";

/** A word or a quoted phrase. It matches where the terms of any one spelling stand in a row. */
export type Clause = { spellings: string[][]; isPrefix: boolean };

const ABSOLUTE_PATH = /^(?:[a-z]:)?[\\/].*[\\/][^*]+$/i;
const PIECE = /["“”„](?<phrase>[^"“”„]*)["“”„](?<star>\*?)|(?<word>[^\s"“”„,;，、。；！？]+)/g;

/** Any string is a query. Only quotes and a final `*` mean anything. */
export function parseQuery(q: string): Clause[] {
  const pieces = [...q.matchAll(PIECE)].map(({ groups = {} }) => groups.word ?? `${groups.phrase}${groups.star}`);
  return [...new Set(pieces)].flatMap(readClause);
}

/** Checks on an exchange itself what the index would have checked. */
export function meetsClauses(exchange: Exchange, clauses: readonly Clause[]): boolean {
  if (clauses.length === 0) return true;
  const columns = indexedTexts(exchange).map((column) => ` ${termsOf(column).join(" ")} `);
  return clauses.every(({ spellings, isPrefix }) =>
    spellings.some((terms) => columns.some((column) => column.includes(` ${terms.join(" ")}${isPrefix ? "" : " "}`))),
  );
}

/** How many of an exchange's terms begin as the last term of one of these clauses does. */
export function countPrefixed(exchange: Exchange, clauses: readonly Clause[]): number {
  const prefixes = clauses.flatMap(({ spellings }) => spellings.flatMap((terms) => terms.slice(-1)));
  const terms = indexedTexts(exchange).flatMap(termsOf);
  return prefixes.reduce((sum, prefix) => sum + terms.filter((term) => term.startsWith(prefix)).length, 0);
}

function readClause(piece: string): Clause[] {
  const folded = fold(piece);
  const [whole = [], parts = []] = [folded, splitCamelCase(folded)].map(termsOf);
  // An unspaced script is indexed by character, so there every word is a prefix already.
  const endsUnspaced = whole.at(-1) === BREAK;
  const asPath = ABSOLUTE_PATH.test(piece) && !endsUnspaced ? [[wholePathTerm(piece)]] : [];
  const spellings = [...asPath, whole, ...(parts.length > whole.length ? [parts] : [])];
  if (whole.length === 0) return [];
  if (endsUnspaced) return [{ spellings: spellings.map((terms) => terms.slice(0, -1)), isPrefix: false }];
  return [{ spellings, isPrefix: /\*[).?!:]{0,3}$/.test(piece) }];
}
