import type { ComponentChildren, VNode } from "preact";
import type { ExchangeSummary, SNIPPET_MARKS } from "../../../schema/api/exchange.ts";

// Importing the value would bring zod into the bundle. The type keeps the two the same.
const MARKS: typeof SNIPPET_MARKS = { open: "⟦", close: "⟧" };
const MATCH = new RegExp(`${MARKS.open}([^${MARKS.close}]*)${MARKS.close}`);

/** Two lines of a narrow list hold about 90 characters, and the first match must be among them. */
const LEAD_CHARACTERS = 50;

/** A few lines of Markdown as running text, without the signs that only clutter it. */
export function excerptOf(markdown: string): string {
  return markdown
    .replace(/```\w*(?=\s|$)|`/g, "")
    .replace(/(?<![\w/])\*\*(?=[\w⟦])([^*]*)\*\*/g, "$1")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * One line for a system prompt such as `<task-notification>…`: its first tag's name, with the text of `<summary>` if
 * any.
 */
export function gistOfNotice(prompt: string): string {
  const [, tag] = /^\s*<([a-z][\w-]*)[\s>]/i.exec(prompt) ?? [];
  const [, summary] = /<summary>([^<]{1,200})/.exec(prompt) ?? [];
  const name = tag?.replace(/[-_]/g, " ").replace(/^./, (initial) => initial.toUpperCase());
  return excerptOf(name ? [name, summary ?? []].flat().join(": ") : prompt.slice(0, 200));
}

export function markedIn(snippet: string): string[] {
  return snippet.split(MATCH).filter((_, index) => index % 2 === 1);
}

/** A list's two lines about an exchange: how it began, and below that the match or else the response. */
export function linesOf(exchange: ExchangeSummary): { title: ComponentChildren; excerpt: ComponentChildren } {
  const response = excerptOf(exchange.response_preview ?? "");
  // All follow-ups of a loop have the same prompt. What tells them apart is the response.
  const asked = (exchange.origin === "system" ? gistOfNotice : excerptOf)(exchange.prompt_preview ?? "");
  const prompt = exchange.loop_count && response ? "" : asked;
  const [title, excerpt] = prompt ? [prompt, response] : [response, ""];
  const parts = excerptOf(exchange.snippet ?? "").split(MATCH);
  const [lead = "", ...rest] = parts;
  if (rest.length === 0) return { title, excerpt };

  const isOfTitle = parts.join("").replace(/…$/, "").startsWith(title);
  if (isOfTitle) return { title: <Marked parts={parts} />, excerpt };
  const shortLead =
    lead.length <= LEAD_CHARACTERS ? lead : `…${lead.slice(-LEAD_CHARACTERS).replace(/^\S{0,15}\s/, "")}`;
  return { title, excerpt: <Marked parts={[shortLead, ...rest]} /> };
}

/** Every second part is a match. */
function Marked({ parts }: { parts: string[] }): VNode {
  return <>{parts.map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part))}</>;
}
