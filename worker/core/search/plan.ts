// FTS5 reads every entry under a prefix before it returns one, and may read every entry of a phrase's words to find
// none. Both are slow only for common words, and those are quickly found by checking the newest exchanges in turn.
import { LIMITS } from "../../../schema/limits.ts";
import type { Clause } from "./query.ts";

/** A stretch of the index, whose size decides how a clause is run. */
export type Probe = { term: string; isPrefix: boolean };

export type SearchPlan = {
  /** FTS5 expressions that every match meets. */
  expressions: string[];
  /** Clauses that the expressions only approach, and that must be checked on each candidate. */
  unindexed: Clause[];
};

const INDEXED_CLAUSES = 8;
const INDEXED_TERMS = 10;

/** `countPages` tells how many pages of the index each probe covers. */
export async function planSearch(
  clauses: readonly Clause[],
  countPages: (probes: Probe[]) => Promise<number[]>,
): Promise<SearchPlan> {
  const plan: SearchPlan = { expressions: [], unindexed: clauses.slice(INDEXED_CLAUSES) };
  const candidates = clauses.slice(0, INDEXED_CLAUSES).map((clause) => ({ clause, probes: probesOf(clause) }));
  const pages = await countPages(candidates.flatMap(({ probes }) => probes));
  let budget: number = LIMITS.searchPages;
  for (const { clause, probes } of candidates) {
    const cost = pages.splice(0, probes.length).reduce((sum, count) => sum + count, 0);
    const isShort = clause.spellings.every(({ length }) => length <= INDEXED_TERMS);
    if (probes.length === 0 || (isShort && cost <= budget)) {
      budget -= cost;
      plan.expressions.push(
        anyOf(clause.spellings.map((terms) => `"${terms.join(" ")}"${clause.isPrefix ? "*" : ""}`)),
      );
      continue;
    }
    plan.unindexed.push(clause);
    const wholeTerms = clause.spellings.map((terms) =>
      (clause.isPrefix ? terms.slice(0, -1) : terms).slice(0, INDEXED_TERMS),
    );
    if (wholeTerms.some(({ length }) => length === 0)) continue;
    plan.expressions.push(anyOf(wholeTerms.map((terms) => terms.map((term) => `"${term}"`).join(" AND "))));
  }
  return plan;
}

/** A phrase costs about what its rarest word does, and the longest is the best guess at that. */
function probesOf({ spellings, isPrefix }: Clause): Probe[] {
  return spellings.flatMap((terms) => {
    if (isPrefix) return { term: terms.at(-1) ?? "", isPrefix };
    return terms.length === 1 ? [] : { term: terms.reduce((a, b) => (b.length > a.length ? b : a)), isPrefix };
  });
}

/** Terms hold letters and digits alone, so within quotes nothing of them is syntax. */
function anyOf(expressions: string[]): string {
  return `(${expressions.join(" OR ")})`;
}
