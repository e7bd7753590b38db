/** What the person typed, and the paths of the files whose content the agent had added to it. */
export type TypedPrompt = { text: string; files: string[] };

/** More than any agent adds. The bound keeps the work linear in the text. */
const MOST_BLOCKS = 32;

/** Cuts `<tag>…</tag>` blocks from a text's start and end, where agents put them. One in the middle was typed. */
export function withoutOuterBlocks(text: string, tags: readonly string[]): string {
  let rest = text;
  for (let round = 0; round < MOST_BLOCKS; round++) {
    const shorter = tags.reduce(withoutOuterBlock, rest);
    if (shorter.length === rest.length) break;
    rest = shorter;
  }
  return rest;
}

function withoutOuterBlock(text: string, tag: string): string {
  const [open, close] = [`<${tag}>`, `</${tag}>`];
  const end = text.trimStart().startsWith(open) ? text.indexOf(close) : -1;
  if (end >= 0) return text.slice(end + close.length).trimStart();
  const start = text.trimEnd().endsWith(close) ? text.lastIndexOf(open) : -1;
  return start >= 0 ? text.slice(0, start).trimEnd() : text;
}
