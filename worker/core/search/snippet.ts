import { SNIPPET_MARKS } from "../../../schema/api/exchange.ts";
import { type Finder, findAll, finderOf, type Range } from "../../../schema/search/matches.ts";
import { withoutFiller } from "../../../schema/search/sentence.ts";
import type { Searchable } from "./document.ts";
import { pathsOf } from "./paths.ts";
import type { Clause } from "./query.ts";

const LEAD_CHARACTERS = 60;
const SNIPPET_CHARACTERS = 220;
const MARKED_CLAUSES = 8;

/** Makes the function that shows where an exchange matches. */
export function snippetMaker(clauses: readonly Clause[]): (exchange: Searchable) => string {
  const finders = withoutFiller(clauses).slice(0, MARKED_CLAUSES).map(finderOf);
  return (exchange) => {
    const { prompt, response, commentary, delegated = null } = exchange;
    const texts = [prompt, response, commentary, delegated, pathsOf(exchange).join("\n")].filter(
      (text) => text !== null,
    );
    const searched = texts.map((text) => ({ text, found: findAll(text, finders, 1) }));
    const { text, found } = searched.reduce((best, next) => (next.found.length > best.found.length ? next : best));
    return render(text, found[0] ?? { start: 0, end: 0 }, finders);
  };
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
