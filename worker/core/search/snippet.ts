import { type Exchange, SNIPPET_MARKS } from "../../../schema/api/exchange.ts";
import { BREAK, foldLetters, UNSPACED } from "./fold.ts";
import { pathsOf } from "./paths.ts";
import type { Clause } from "./query.ts";

type Range = { start: number; end: number };
type Finder = { pattern: RegExp; isPrefix: boolean };

const LEAD_CHARACTERS = 60;
const SNIPPET_CHARACTERS = 220;
const MARKED_CLAUSES = 8;
const MARKED_TERMS = 40;
const SPACED_LETTER = new RegExp(`(?!${UNSPACED})[\\p{L}\\p{N}]`, "u");

/** Makes the function that shows where an exchange matches. The index keeps no text, so this looks for itself. */
export function snippetMaker(clauses: readonly Clause[]): (exchange: Exchange) => string {
  const finders = clauses.slice(0, MARKED_CLAUSES).map(finderOf);
  return (exchange) => {
    const halves = [exchange.prompt, exchange.response, exchange.commentary, pathsOf(exchange).join("\n")].filter(
      (half) => half !== null,
    );
    const searched = halves.map((text) => ({ text, found: findAll(text, finders, 1) }));
    const { text, found } = searched.reduce((best, next) => (next.found.length > best.found.length ? next : best));
    return render(text, found[0] ?? { start: 0, end: 0 }, finders);
  };
}

/** The terms with any punctuation, or none, between them: that covers every spelling. */
function finderOf({ spellings, isPrefix }: Clause): Finder {
  const terms = (spellings.at(-1) ?? []).filter((term) => term !== BREAK).slice(0, MARKED_TERMS);
  const source = terms.map((term) => term.slice(0, 200)).join(String.raw`[^a-z0-9\x80-\uffff]{0,40}`);
  return { pattern: new RegExp(source, "gi"), isPrefix };
}

function render(text: string, first: Range, finders: readonly Finder[]): string {
  const leadStart = Math.max(0, first.start - LEAD_CHARACTERS);
  const start = leadStart && leadStart + text.slice(leadStart, first.start).search(/\s/) + 1;
  const end = Math.max(start + SNIPPET_CHARACTERS, Math.min(first.end, start + 4 * SNIPPET_CHARACTERS));
  const window = text
    .slice(start, end)
    .replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "")
    .replaceAll(SNIPPET_MARKS.open, "[")
    .replaceAll(SNIPPET_MARKS.close, "]");
  let marked = "";
  let position = 0;
  for (const match of findAll(window, finders, Number.POSITIVE_INFINITY)) {
    if (match.start < position) continue;
    marked += window.slice(position, match.start);
    marked += SNIPPET_MARKS.open + window.slice(match.start, match.end) + SNIPPET_MARKS.close;
    position = match.end;
  }
  const body = (marked + window.slice(position)).replace(/\s+/g, " ").trim();
  return `${start > 0 ? "…" : ""}${body}${end < text.length ? "…" : ""}`;
}

/** Up to `most` matches of each finder, in order, as ranges of the original text. */
function findAll(text: string, finders: readonly Finder[], most: number): Range[] {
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
