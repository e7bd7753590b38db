import type { Clause } from "./query.ts";

export type SearchPlan = {
  /** FTS5 expressions that every match meets. */
  expressions: string[];
  /** Clauses that the expressions only approach, and that must be checked on each candidate. */
  unindexed: Clause[];
  /** Whether the index must compare the places of words, which it does for every exchange that has them all. */
  hasPhrase: boolean;
};

const INDEXED_CLAUSES = 8;
const INDEXED_TERMS = 10;

/** Turns clauses into queries of the index. Those that are too many or too long are left to be checked on each candidate. */
export function planSearch(clauses: readonly Clause[], { withPrefixes }: { withPrefixes: boolean }): SearchPlan {
  const plan: SearchPlan = { expressions: [], unindexed: clauses.slice(INDEXED_CLAUSES), hasPhrase: false };
  for (const clause of clauses.slice(0, INDEXED_CLAUSES)) {
    const { spellings, isPrefix } = clause;
    const isWhole = spellings.every(({ length }) => length <= INDEXED_TERMS) && (withPrefixes || !isPrefix);
    const indexed = isWhole
      ? spellings
      : spellings.map((terms) => (isPrefix ? terms.slice(0, -1) : terms).slice(0, INDEXED_TERMS));
    if (!isWhole) plan.unindexed.push(clause);
    if (indexed.some(({ length }) => length === 0)) continue;
    // Terms hold letters and digits alone, so within quotes nothing of them is syntax.
    const phrases = indexed.map((terms) => `"${terms.join(" ")}"${isWhole && isPrefix ? "*" : ""}`);
    plan.expressions.push(`(${phrases.join(" OR ")})`);
    plan.hasPhrase ||= indexed.some(({ length }) => length > 1);
  }
  return plan;
}
