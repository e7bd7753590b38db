// Edits that touch nothing but the added or removed text. jsonc-parser's own `modify` reformats neighbouring lines
// and can take a comment along with a removed value.
import { createScanner, type Node } from "jsonc-parser";

/** Adds a last member to an object (with `key`) or to a list, laid out like the rest of the file. */
export function append(text: string, container: Node, key: string | null, value: unknown): string {
  const close = container.offset + container.length - 1;
  const last = container.children?.at(-1);
  const at = text.slice(0, close).trimEnd().length;
  const endOfLine = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const label = key === null ? "" : `${JSON.stringify(key)}:`;
  const isOpen = text.slice(container.offset, close).includes("\n");
  const isRootEmpty = !container.parent && !last;

  let member = label + JSON.stringify(value);
  if (isOpen || isRootEmpty || (!last && text.trim().includes("\n"))) {
    const outer = indentAt(text, container.offset);
    const hasOwnLine = last && text.slice(container.offset, last.offset).includes("\n");
    const lineStart = endOfLine + (hasOwnLine ? indentAt(text, last.offset) : outer + step);
    member = lineStart + (label && `${label} `) + JSON.stringify(value, null, step).replaceAll("\n", lineStart);
    if (!isOpen) member += endOfLine + outer;
  }
  if (!last) return text.slice(0, at) + member + text.slice(at);
  const lastEnd = last.offset + last.length;
  if (commaAfter(text, lastEnd) !== null) return `${text.slice(0, at)}${member},${text.slice(at)}`;
  return `${text.slice(0, lastEnd)},${text.slice(lastEnd, at)}${member}${text.slice(at)}`;
}

/** Undoes `append`, wherever the member now stands. `member` is a list's item or an object's property. */
export function remove(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const end = member.offset + member.length;
  const ownComma = commaAfter(text, end);
  let before = text.slice(0, member.offset);
  const after = ownComma === null ? text.slice(end) : text.slice(end, ownComma) + text.slice(ownComma + 1);
  // Pulling the rest of the line up behind a line comment would make it part of the comment.
  const lineBefore = before.trimEnd().slice(before.trimEnd().lastIndexOf("\n") + 1);
  if (/^[ \t]*\r?\n/.test(after) || !lineBefore.includes("//")) before = before.trimEnd();
  const comma = ownComma === null && previous ? commaAfter(text, previous.offset + previous.length) : null;
  if (comma !== null) before = before.slice(0, comma) + before.slice(comma + 1);
  const isNowEmpty = siblings.length === 1 && before.length === (member.parent?.offset ?? 0) + 1;
  return before + (isNowEmpty && /^\s*[\]}]/.test(after) ? after.trimStart() : after);
}

/** Puts another value in a node's place, at its indentation. */
export function replace(text: string, node: Node, value: unknown): string {
  const old = text.slice(node.offset, node.offset + node.length);
  const [lineBreak, inner = ""] = /\r?\n([ \t]*)/.exec(old) ?? [];
  const outer = indentAt(text, node.offset);
  const lineStart = (lineBreak?.startsWith("\r") ? "\r\n" : "\n") + outer;
  const step = lineBreak ? inner.slice(outer.length) || "  " : "";
  const written = JSON.stringify(value, null, step).replaceAll("\n", lineStart);
  return text.slice(0, node.offset) + written + text.slice(node.offset + node.length);
}

function commaAfter(text: string, offset: number): number | null {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : null;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}
