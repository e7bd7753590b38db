/** One word for sh. The quotes also hold in fish and csh, in which a backslash would not. */
export function quoteForSh(text: string): string {
  return `'${text.replaceAll("'", `'"'"'`)}'`;
}

/** The same, for a line that a person reads: a word that needs no quotes gets none. */
export function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : quoteForSh(text);
}

/** For a word inside a text that is itself put between single quotes. */
export function doubleQuoteForSh(text: string): string {
  return `"${text.replace(/["$`\\]/g, "\\$&")}"`;
}

/** PowerShell also ends a string at a curly quote. */
export function quoteForPowerShell(text: string): string {
  return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}
