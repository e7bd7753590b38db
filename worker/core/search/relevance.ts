// Ranking a question in plain words. The index has words as they were written, so each of the question's is widened to its
// English forms. The score is BM25's, with weights that come from the whole store and so are the same in every volume.
import { stemmer } from "stemmer";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { BREAK, fold, termsOf, UNSPACED } from "../../../schema/search/fold.ts";
import { indexedTexts } from "./document.ts";
import type { Clause } from "./query.ts";

/** It matches where the terms of any one form stand in a row. `marked` is what a snippet looks for. */
export type Word = { forms: string[][]; marked: Clause };

const MOST_WORDS = 16;
const MOST_TERMS = 10;
/** How soon more of the same word stops counting, and how much a long text is held against. */
const SATURATION = 0.8;
const LENGTH_WEIGHT = 0.3;
const USUAL_TERMS = 400;

const FILLER = new Set(
  `a about after again all also am an and any are as at be because been before being but by can could did do does doing
   for from had has have he her here his how i if in into is it its just me my no not of on or our over s she should so
   some t than that the their them then there these they this those to too us was we were what when where which who why
   will with would you your`.split(/\s+/),
);
const ENDINGS = [
  "",
  ...`s es e ed ing ings er ers or ors ly ion ions ation ations ate ates ated ating ment ments ness al able ity ities y ies ied
  ure ures ent ents ence ences ency encies ant ants ance ances ive ful ize izes ized izing ization`.split(/\s+/),
];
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

/** A word in the prompt counts twice, since that is what was asked. */
export function scoreOf(exchange: Exchange, words: readonly Word[], weights: readonly number[]): number {
  const terms = [...indexedTexts(exchange), fold(exchange.prompt ?? "")].flatMap((text) => [...termsOf(text), BREAK]);
  const text = ` ${terms.join("  ")} `;
  const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * terms.length) / USUAL_TERMS);
  const counts = Map.groupBy(terms, (term) => term);
  const countOf = (form: string[]): number =>
    form.length === 1 ? (counts.get(form[0] ?? "")?.length ?? 0) : text.split(` ${form.join("  ")} `).length - 1;
  return words.reduce((score, { forms }, index) => {
    const count = forms.reduce((sum, form) => sum + countOf(form), 0);
    return score + ((weights[index] ?? 0) * count) / (count + damping);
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
  const stem = stemmer(word);
  const root = word.startsWith(stem) ? stem : stem.slice(0, -1);
  return [
    {
      forms: formsOf(word).map((form) => [form]),
      marked: { spellings: [[root.length >= 3 ? root : word]], isPrefix: true },
    },
  ];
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
