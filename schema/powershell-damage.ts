// Windows PowerShell 5.1 reads a hook's UTF-8 input in the ANSI code page before passing it on.

/** What Windows-1252 has at 0x80 to 0x9F. Everywhere else it equals Latin-1. */
const WINDOWS_1252_HIGH = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";

/** A `?` followed by what can only come after a string's end: the next member, or the end of the document. */
const LOST_QUOTE = /\?(?=[\s\]}]*(?:,\s*(?:[{[]\s*)?"[^\s,:\]}]|$))/g;

/** The text as it was before being read as Windows-1252, or null unless all of it reverses cleanly. */
export function reverseWindows1252(text: string): string | null {
  if (!/[^\0-\x7f]/.test(text)) return null;
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const high = code > 0xff ? WINDOWS_1252_HIGH.indexOf(text.charAt(index)) : null;
    if (high === -1) return null;
    bytes[index] = high === null ? code : 0x80 + high;
  }
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    return null;
  }
}

/** A double-byte code page joins a string's last byte with its closing quote, and writes `?` for the pair. */
export function restoreClosingQuotes(text: string): string {
  return text.replace(LOST_QUOTE, '"');
}
