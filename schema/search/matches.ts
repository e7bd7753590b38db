// Where a text matches a search. The index keeps no text, so a snippet and the viewer's reader both look with this.
import type { Clause } from "./clauses.ts";
import { BREAK, foldLetters, UNSPACED } from "./fold.ts";

export type Range = { start: number; end: number };
export type Finder = { pattern: RegExp; isPrefix: boolean };

const MARKED_TERMS = 40;
const SPACED_LETTER = new RegExp(`(?!${UNSPACED})[\\p{L}\\p{N}]`, "u");

/** The terms with any punctuation, or none, between them: that covers every spelling. */
export function finderOf({ spellings, isPrefix }: Clause): Finder {
  const terms = (spellings.at(-1) ?? []).filter((term) => term !== BREAK).slice(0, MARKED_TERMS);
  const source = terms.map((term) => term.slice(0, 200)).join(String.raw`[^a-z0-9\x80-\uffff]{0,40}`);
  return { pattern: new RegExp(source, "gi"), isPrefix };
}

/** Up to `most` matches of each finder, in order, as ranges of the original text. */
export function findAll(text: string, finders: readonly Finder[], most: number): Range[] {
  const { folded, originalIndex } = foldWithOffsets(text);
  const ranges = finders.flatMap(({ pattern, isPrefix }) => {
    const found: Range[] = [];
    for (const match of folded.matchAll(pattern)) {
      let end = match.index + match[0].length;
      if (!isWordEdge(folded, match.index)) continue;
      while (isPrefix && !isWordEdge(folded, end)) end++;
      if (isWordEdge(folded, end)) found.push({ start: originalIndex(match.index), end: originalIndex(end) });
      if (found.length >= most) break;
    }
    return found;
  });
  return ranges.sort((a, b) => a.start - b.start || b.end - a.end);
}

function isWordEdge(folded: string, index: number): boolean {
  const [before, after] = [folded.charAt(index - 1), folded.charAt(index)];
  if (!SPACED_LETTER.test(before) || !SPACED_LETTER.test(after)) return true;
  return /^(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z])/.test(folded.slice(index - 1, index + 2));
}

function foldWithOffsets(text: string): { folded: string; originalIndex: (index: number) => number } {
  const shifts: { from: number; by: number }[] = [];
  const known = new Map<string, string>();
  let by = 0;
  const folded = text.replace(/[^\0-\x7f]\p{M}{0,8}/gu, (character: string, offset: number) => {
    const plain = known.get(character) ?? foldLetters(character);
    known.set(character, plain);
    if (plain.length !== character.length) {
      const from = offset - by + plain.length;
      by += character.length - plain.length;
      shifts.push({ from, by });
    }
    return plain;
  });
  return { folded, originalIndex: (index) => index + (shifts.findLast(({ from }) => from <= index)?.by ?? 0) };
}
