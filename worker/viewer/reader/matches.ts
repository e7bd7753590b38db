// Finds a search in the drawn exchanges, by the rules that the server's snippets follow.
import type { Exchange } from "../../../schema/api/exchange.ts";
import { type Finder, findAll } from "../../../schema/search/matches.ts";

const MOST_IN_A_TEXT = 200;
const INLINE = new Set(["a", "code", "em", "s", "span", "strong"]);

export function hasMatch(text: string, finders: readonly Finder[]): boolean {
  return finders.length > 0 && findAll(text, finders, 1).length > 0;
}

/** Counts in the texts themselves, for an exchange that is not on the page. */
export function countMatches(
  { prompt, commentary, response, files_edited }: Exchange,
  finders: readonly Finder[],
): number {
  return [prompt, commentary, response, ...files_edited].flatMap((text) => findWithoutOverlaps(text ?? "", finders))
    .length;
}

function findWithoutOverlaps(text: string, finders: readonly Finder[]): { start: number; end: number }[] {
  return findAll(text, finders, MOST_IN_A_TEXT).filter(({ start }, index, all) => start >= (all[index - 1]?.end ?? 0));
}

/** In the order of the page. */
export function findMatches(exchange: Element, finders: readonly Finder[]): Range[] {
  return [...exchange.querySelectorAll(".captured, .path")].flatMap((root) => {
    const { text, nodes } = textOf(root);
    return findWithoutOverlaps(text, finders).flatMap(({ start, end }) => {
      const [first, last] = [nodes.findLast(({ at }) => at <= start), nodes.findLast(({ at }) => at < end)];
      if (!first || !last) return [];
      const range = new Range();
      range.setStart(first.node, Math.min(start - first.at, first.node.length));
      range.setEnd(last.node, Math.min(end - last.at, last.node.length));
      return range;
    });
  });
}

/** The first match of the word that is rarest here, which tells more than the first "the". */
export function bestMatch(exchange: Element, finders: readonly Finder[]): Range | undefined {
  const ofEach = finders.map((finder) => findMatches(exchange, [finder])).filter(({ length }) => length > 0);
  return ofEach.sort((a, b) => a.length - b.length)[0]?.[0];
}

/**
 * An element's text, and where each text node starts in it. Inline elements join up, so a phrase is found across bold
 * type. Blocks are kept apart by a line break.
 */
function textOf(root: Element): { text: string; nodes: { node: Text; at: number }[] } {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  const nodes: { node: Text; at: number }[] = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node instanceof Text) {
      nodes.push({ node, at: text.length });
      text += node.data;
    } else if (!INLINE.has((node as Element).localName)) text += "\n";
  }
  return { text, nodes };
}
