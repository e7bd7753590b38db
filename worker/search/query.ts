import type { Exchange } from "../../schema/api/exchange.ts";
import { indexedTexts } from "./document.ts";
import { BREAK, fold, splitCamelCase, termsOf } from "./fold.ts";

/** A word or a quoted phrase. It matches where the terms of any one spelling stand in a row. */
export type Clause = { spellings: string[][]; isPrefix: boolean };

export type SearchQuery = {
  clauses: Clause[];
  /** FTS5 expressions that every match meets. */
  expressions: string[];
  /** Clauses that the expressions only approach, and that must be checked on each candidate. */
  unindexed: Clause[];
};

// What one query may ask of the index. A prefix is the costly part: FTS5 reads every entry of every term it covers.
const MAX_CLAUSES = 8;
const MAX_PHRASE_TERMS = 10;
const MAX_PREFIXES = 2;
const SHORTEST_PREFIX = 2;

const PIECE = /["“”„](?<phrase>[^"“”„]*)["“”„](?<star>\*?)|(?<word>[^\s"“”„]+)/g;

/** Any string is a query. Only quotes and a final `*` mean anything. */
export function parseQuery(q: string): SearchQuery {
  const pieces = [...q.matchAll(PIECE)].map(({ groups = {} }) => groups.word ?? `${groups.phrase}${groups.star}`);
  const clauses = [...new Set(pieces)].flatMap(readClause);
  const query: SearchQuery = { clauses, expressions: [], unindexed: [] };
  let prefixes = 0;
  for (const clause of clauses) {
    const isShort = clause.spellings.every(({ length }) => length <= MAX_PHRASE_TERMS);
    const isLongStem = clause.spellings.every((terms) => (terms.at(-1)?.length ?? 0) >= SHORTEST_PREFIX);
    const hasRoom = query.expressions.length < MAX_CLAUSES;
    const isExact = hasRoom && isShort && (!clause.isPrefix || (isLongStem && prefixes++ < MAX_PREFIXES));
    const heads = clause.spellings.map((terms) => terms.slice(0, -1).slice(0, MAX_PHRASE_TERMS));
    if (isExact) query.expressions.push(expressionOf(clause));
    else if (hasRoom && heads.every(({ length }) => length > 0)) {
      query.expressions.push(expressionOf({ spellings: heads, isPrefix: false }));
    }
    if (!isExact) query.unindexed.push(clause);
  }
  return query;
}

/** The index's own rule, for the clauses that it was spared. */
export function meetsClauses(exchange: Exchange, clauses: readonly Clause[]): boolean {
  if (clauses.length === 0) return true;
  const columns = indexedTexts(exchange).map((column) => ` ${termsOf(column).join(" ")} `);
  return clauses.every(({ spellings, isPrefix }) =>
    spellings.some((terms) => columns.some((column) => column.includes(` ${terms.join(" ")}${isPrefix ? "" : " "}`))),
  );
}

function readClause(piece: string): Clause[] {
  const folded = fold(piece);
  const [whole = [], parts = []] = [folded, splitCamelCase(folded)].map(termsOf);
  // An unspaced script is indexed by character, so there every word is a prefix already.
  const endsUnspaced = whole.at(-1) === BREAK;
  const spellings = parts.length > whole.length ? [whole, parts] : [whole];
  if (whole.length === 0) return [];
  if (endsUnspaced) return [{ spellings: spellings.map((terms) => terms.slice(0, -1)), isPrefix: false }];
  return [{ spellings, isPrefix: piece.endsWith("*") }];
}

/** Terms hold letters and digits alone, so within quotes nothing of them is syntax. */
function expressionOf({ spellings, isPrefix }: Clause): string {
  return `(${spellings.map((terms) => `"${terms.join(" ")}"${isPrefix ? "*" : ""}`).join(" OR ")})`;
}
