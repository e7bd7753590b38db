// The viewer, the command and MCP rank a sentence, and list the matches of a few keywords by time.
import { type Clause, piecesOf } from "./clauses.ts";
import { termsOf, UNSPACED } from "./fold.ts";

/** Words that say nothing of a subject. */
export const FILLER = new Set(
  `a about after again all also am an and any are as at be because been before being but by can could did do does doing
   for from had has have he her here his how i if in into is it its just me my no not of on or our over s she should so
   some t than that the their them then there these they this those to too us was we were what when where which who why
   will with would you your`.split(/\s+/),
);

const MOST_KEYWORDS = 3;
const UNSPACED_LETTER = new RegExp(UNSPACED, "u");

/** Those worth marking in a text: not "the", unless there is nothing else. */
export function withoutFiller(clauses: readonly Clause[]): readonly Clause[] {
  const others = clauses.filter(({ spellings }) => !FILLER.has(spellings[0]?.join() ?? ""));
  return others.length > 0 ? others : clauses;
}

/** A phrase, a prefix or a whole path asks for exactly that, however many words there are. */
export function isSentence(q: string): boolean {
  if (/["“”„]|\*(?:\s|$)|^\s*(?:[a-z]:)?[\\/]\S*[\\/]/i.test(q)) return false;
  const pieces = piecesOf(q);
  if (/[?？]\s*$/.test(q)) return pieces.length > 1 || UNSPACED_LETTER.test(q);
  const hasFiller = pieces.some((piece) => FILLER.has(termsOf(piece).join()));
  return pieces.length > MOST_KEYWORDS || (pieces.length === MOST_KEYWORDS && hasFiller);
}
