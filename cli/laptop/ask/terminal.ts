// Captured text is anybody's, and a terminal obeys the control codes in what it is given. So all that the reading
// commands print of an answer passes through `oneLine`, `printable` or `printJson`.

/** Control codes, the marks that reorder text, and the separators that some terminals take for a new line. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Keeps line breaks and tabs. Any other control code becomes a visible mark. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (code, at: number) =>
    code === "\n" || code === "\t" || text.startsWith("\r\n", at) ? code : "\uFFFD",
  );
}

/** `JSON.stringify` escapes only the codes below a space. A JSON reader gets the same value either way. */
export function printJson(value: unknown): void {
  const escaped = (code: string): string => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`;
  console.log(JSON.stringify(value).replace(UNSAFE, escaped));
}

export function bold(text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? `\x1b[1m${text}\x1b[22m` : text;
}

/** Remarks go to stderr, so that stdout holds the answer alone. */
export function remark(text: string): void {
  console.error(printable(text));
}
