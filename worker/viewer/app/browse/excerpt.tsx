import type { VNode } from "preact";
import type { SNIPPET_MARKS } from "../../../../schema/api/exchange.ts";

// Importing the value would bring zod into the bundle. The type keeps the two the same.
const MARKS: typeof SNIPPET_MARKS = { open: "⟦", close: "⟧" };
const MATCH = new RegExp(`${MARKS.open}([^${MARKS.close}]*)${MARKS.close}`);

/** Two lines of a narrow list hold about 90 characters, and the first match must be among them. */
const LEAD_CHARACTERS = 40;

/** A few lines of Markdown as running text, without the signs that only clutter it. */
export function excerptOf(markdown: string): string {
  return markdown.replace(/```\w*|`|^#{1,6} /gm, "").replace(/\*\*(\w[^*]*)\*\*/g, "$1");
}

export function Snippet({ text }: { text: string }): VNode {
  const [lead = "", ...rest] = excerptOf(text).split(MATCH);
  const isCut = rest.length > 0 && lead.length > LEAD_CHARACTERS;
  return (
    <>
      {isCut ? `…${lead.slice(-LEAD_CHARACTERS).replace(/^\S{0,12}\s/, "")}` : lead}
      {rest.map((part, index) => (index % 2 === 0 ? <mark key={index}>{part}</mark> : part))}
    </>
  );
}
