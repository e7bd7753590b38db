/** A `password` may be any word. A `key` is long, and a `maybe-key` is often not a secret at all. */
export type NameKind = "password" | "key" | "maybe-key";

/** How a secret's name ends. `kindOf` has the last word. */
export const NAME_ENDING =
  "(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|_auth)(?:[_-](?:prod(?:uction)?|dev|staging|test|old|new|base|\\d{1,2}))?";

const ENDING = new RegExp(`${NAME_ENDING}$`, "i");
const KEY_QUALIFIER = /(?:api|access|account|secret|private|signing|encryption|master|license)[ _-]?$/i;
const PLAIN_KEY_QUALIFIER = /(?:CACHE|IDEMPOTENCY|PUBLIC|PUBLISHABLE|PRIMARY|FOREIGN|SORT|PARTITION|STORAGE|OBJECT)_$/;

/** `text` ends with the name. Null if that is no secret's. */
export function kindOf(text: string): NameKind | null {
  const match = ENDING.exec(text.slice(-60));
  if (!match) return null;
  const [ending, before] = [match[0], text.slice(-60).slice(0, match.index)];
  if (/^(?:token|_auth)/i.test(ending)) return "key";
  if (/^key/i.test(ending)) {
    if (KEY_QUALIFIER.test(before)) return "key";
    return /[A-Z]_$/.test(before) && !PLAIN_KEY_QUALIFIER.test(before) ? "maybe-key" : null;
  }
  if (!/^(?:pass|pw)(?![a-z])/i.test(ending)) return "password";
  // Not `bypass`, nor the `first_pass` of a compiler or the `low_pass` of a filter.
  const isOwnWord = !/[a-z]$/i.test(before) || /^P[a-z]/.test(ending);
  return isOwnWord && !/(?:first|second|last|next|single|low|high|band|render|tests?|proxy)[_-]?$/i.test(before)
    ? "password"
    : null;
}
