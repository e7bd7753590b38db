// Ranking a question in plain words. The index has words as they were written, so each of the question's is widened to its
// English forms. The score is BM25's, with weights that come from the whole store and so are the same in every volume.
import { stemmer } from "stemmer";
import { BREAK, termsOf, UNSPACED } from "../../../schema/search/fold.ts";
import { FILLER } from "../../../schema/search/sentence.ts";
import { indexedTexts, type Searchable } from "./document.ts";
import type { Clause } from "./query.ts";

/** It matches where the terms of any one form stand in a row. `marked` is what a snippet looks for. */
export type Word = { forms: string[][]; marked: Clause };

const MOST_WORDS = 16;
const MOST_TERMS = 10;
/** How soon more of the same word stops counting, and how much a long text is held against. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.8;
/** Two of the question's words count this much more, as a share of the lesser, if they are at most so many terms apart. */
const NEIGHBOURS = { bonus: 0.25, terms: 3 };

/**
 * The Porter stemmer decides which words are forms of one another. These endings only propose the spellings to ask the index
 * for. FTS5's own `porter` tokenizer would store stems alone, and a keyword, a phrase or a prefix could no longer be exact.
 */
const ENDINGS = [
  "",
  ...`s es e ed ing ings er ers or ors ly ion ions ation ations ate ates ated ating ment ments ness al able ity ities y ies ied
  ure ures ent ents ence ences ency encies ant ants ance ances ive ful ize izes ized izing ization`.split(/\s+/),
];
/** Forms that no stemmer relates. */
const IRREGULAR =
  `break,broke,broken build,built catch,caught choose,chose,chosen find,found freeze,froze,frozen hide,hid,hidden
  index,indices keep,kept lose,lost make,made pay,paid run,ran send,sent throw,threw,thrown write,wrote,written child,children`
    .split(/\s+/)
    .map((forms) => forms.split(","));
const UNSPACED_TERM = new RegExp(`^${UNSPACED}`, "u");

export function wordsOf(clauses: readonly Clause[]): Word[] {
  const meaningful = clauses.filter(({ spellings }) => !spellings[0]?.every((term) => FILLER.has(term)));
  const words = (meaningful.length > 0 ? meaningful : clauses).flatMap(widen);
  return [...new Map(words.map((word) => [word.forms.flat().sort().join(), word])).values()].slice(0, MOST_WORDS);
}

/** An FTS5 expression that every match meets. It asks for a phrase's terms in any order, which the index finds cheaply. */
export function expressionOf({ forms }: Word): string {
  return `(${forms.map((terms) => terms.map((term) => `"${term}"`).join(" AND ")).join(" OR ")})`;
}

/** How much a word counts that `matches` of `total` exchanges have. */
export function weightOf(matches: number, total: number): number {
  return Math.log(1 + (Math.max(total, matches) - matches + 0.5) / (matches + 0.5));
}

/** The share of its weight that a word earns by standing so often in a text. A `length` of 1 is the usual one. */
function shareOf(count: number, length: number): number {
  return count / (count + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length));
}

/** The index tells only which words a text has, here of `weight` together. A longer text is likely to have each more often. */
export function guessScore(weight: number, length: number): number {
  return weight * shareOf(Math.max(1, length) ** 0.75, length);
}

export function scoreOf(
  exchange: Searchable,
  length: number,
  words: readonly Word[],
  weights: readonly number[],
): number {
  const forms = words.flatMap(({ forms }, word) => forms.map((form) => ({ form, word })));
  const byFirstTerm = Map.groupBy(forms, ({ form }) => form[0]);
  const counts = words.map(() => 0);
  /** By the later word of the two. */
  const hasNeighbour = words.map(() => false);
  for (const terms of indexedTexts(exchange).map(termsOf)) {
    const lastAt = words.map(() => Number.NEGATIVE_INFINITY);
    terms.forEach((term, at) => {
      for (const { form, word } of byFirstTerm.get(term) ?? []) {
        if (!form.every((next, offset) => terms[at + offset] === next)) continue;
        counts[word] = (counts[word] ?? 0) + 1;
        if (at - (lastAt[word - 1] ?? Number.NEGATIVE_INFINITY) <= NEIGHBOURS.terms) hasNeighbour[word] = true;
        lastAt[word] = at + form.length - 1;
      }
    });
  }
  return weights.reduce((score, weight, word) => {
    const bonus = hasNeighbour[word] ? NEIGHBOURS.bonus * Math.min(weight, weights[word - 1] ?? 0) : 0;
    return score + weight * shareOf(counts[word] ?? 0, length) + bonus;
  }, 0);
}

function widen(clause: Clause): Word[] {
  const [terms = []] = clause.spellings;
  const [word = ""] = terms;
  // An unspaced script has no words to go by, so each pair of neighbours stands for one.
  if (terms.length > 2 && terms.some((term) => UNSPACED_TERM.test(term))) {
    const own = terms.filter((term) => term !== BREAK);
    const pieces = own.flatMap((term, index) =>
      !UNSPACED_TERM.test(term)
        ? [[term]]
        : UNSPACED_TERM.test(own[index + 1] ?? "")
          ? [own.slice(index, index + 2)]
          : [],
    );
    return pieces.flatMap((piece) => widen({ spellings: [piece], isPrefix: false }));
  }
  if (terms.length > 1 || clause.spellings.length > 1 || !/^[a-z]{3,30}$/.test(word)) {
    return [{ forms: clause.spellings.map((spelling) => spelling.slice(0, MOST_TERMS)), marked: clause }];
  }
  const forms = formsOf(word).map((form) => [form]);
  const stem = stemmer(word);
  const root = word.startsWith(stem) ? stem : stem.slice(0, -1);
  // A snippet marks the stem as a prefix, but not where the stem of "ones" or "willing" would mark "on" or "will".
  const isSafe = root.length >= 3 && ![...FILLER].some((filler) => filler.startsWith(root));
  return [{ forms, marked: { spellings: [[isSafe ? root : word]], isPrefix: true } }];
}

/** Every usual ending that gives a word with the same stem. Most are no real words, and simply match nothing. */
function formsOf(word: string): string[] {
  const related = IRREGULAR.find((forms) => forms.some((form) => stemmer(form) === stemmer(word))) ?? [];
  const forms = [word, ...related.slice(0, 1)].flatMap((plain) => {
    const stem = stemmer(plain);
    const bases = [plain, stem, stem.slice(0, -1), `${stem}${stem.at(-1)}`, `${stem.slice(0, -1)}y`, `${stem}e`];
    return bases.flatMap((base) => ENDINGS.map((ending) => base + ending)).filter((form) => stemmer(form) === stem);
  });
  return [...new Set([word, ...related, ...forms])];
}
