import { type Clause, piecesOf, readClause } from "../../../schema/search/clauses.ts";
import { termsOf } from "../../../schema/search/fold.ts";
import { indexedTexts, type Searchable } from "./document.ts";
import { wholePathTerm } from "./paths.ts";

export type { Clause };

const ABSOLUTE_PATH = /^(?:[a-z]:)?[\\/].*[\\/][^*]+$/i;

export function parseQuery(q: string): Clause[] {
  return piecesOf(q).flatMap((piece) => readClause(piece, ABSOLUTE_PATH.test(piece) ? [[wholePathTerm(piece)]] : []));
}

/** Checks on an exchange itself what the index would have checked. */
export function meetsClauses(exchange: Searchable, clauses: readonly Clause[]): boolean {
  if (clauses.length === 0) return true;
  const columns = indexedTexts(exchange).map((column) => ` ${termsOf(column).join(" ")} `);
  return clauses.every(({ spellings, isPrefix }) =>
    spellings.some((terms) => columns.some((column) => column.includes(` ${terms.join(" ")}${isPrefix ? "" : " "}`))),
  );
}

/** How many of an exchange's terms begin as the last term of one of these clauses does. */
export function countPrefixed(exchange: Searchable, clauses: readonly Clause[]): number {
  const prefixes = clauses.flatMap(({ spellings }) => spellings.flatMap((terms) => terms.slice(-1)));
  const terms = indexedTexts(exchange).flatMap(termsOf);
  return prefixes.reduce((sum, prefix) => sum + terms.filter((term) => term.startsWith(prefix)).length, 0);
}
