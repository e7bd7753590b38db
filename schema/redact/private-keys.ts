// Private keys in PEM or PGP armour.
import { matchesOf, type Span } from "./rule.ts";

const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
/** A diff that removes the key puts a dash of its own before each line. */
const KEY_FOOTER = /-{5,8}END [A-Z0-9 ]{0,30}-----/y;
/** A line may be quoted, numbered, in a diff or in a string. */
const KEY_LINE =
  /(?:[\s>|"'+#*,-]|\\[nr]|\d{1,5}[|:]){0,40}(?:[A-Za-z0-9+/=]{24}[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,200})/y;

export function* findPrivateKeys(text: string): Iterable<Span> {
  let lastEnd = 0;
  for (const header of matchesOf(KEY_HEADER, text)) {
    // A key's `Comment:` line can hold another header. Reading on from each of those would take quadratic time.
    if (header.index < lastEnd) continue;
    const bodyStart = header.index + header[0].length;
    const end = endOfWholeKey(text, bodyStart) ?? endOfKeyLines(text, bodyStart);
    lastEnd = end;
    if (end > bodyStart) yield { start: header.index, end, kind: "private-key" };
  }
}

/** Code that merely names the header and the footer has no base64 between them. */
function endOfWholeKey(text: string, bodyStart: number): number | null {
  const footerStart = text.indexOf("-----", bodyStart);
  KEY_FOOTER.lastIndex = footerStart;
  if (footerStart === -1 || !KEY_FOOTER.test(text)) return null;
  const body = text.slice(bodyStart, footerStart);
  return /[A-Za-z0-9+/]{32}/.test(body) || !/[^\w\s+/=\\]/.test(body) ? KEY_FOOTER.lastIndex : null;
}

/** For a key whose end was not pasted. */
function endOfKeyLines(text: string, bodyStart: number): number {
  let end = bodyStart;
  for (KEY_LINE.lastIndex = end; KEY_LINE.test(text); ) end = KEY_LINE.lastIndex;
  return end;
}
