// The index and every query go through the same folding, and FTS5's `ascii` tokenizer then splits on ASCII
// punctuation and lowers ASCII letters. Changing any of this needs a rebuilt index.

const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\p{Variation_Selector}/gu;
const NOT_A_LETTER = /[^\0-\x7f\p{L}\p{N}\p{M}]+/gu;
const BEYOND_ASCII = /[^\0-\x7f]+/g;

/** Letters that Unicode does not decompose, as people type them without the right keyboard. */
const PLAIN_LETTERS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", đ: "d", ł: "l", ı: "i", ς: "σ" };

/** Scripts in which words are not set apart, or carry their particles. Each character is a term of its own. */
export const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const UNSPACED_RUN = new RegExp(`${UNSPACED}+`, "gu");

/** A term that folding never leaves in a text. A phrase does not match across it. */
export const BREAK = "¦";

/** Drops accents and, beyond ASCII, case and all but letters and digits. ASCII keeps its case, for camelCase. */
export function foldLetters(text: string): string {
  return text.replace(BEYOND_ASCII, (run) => {
    // Symbols go first, or ™ would become letters of the word before it. Most runs are a lone dash or quote.
    const letters = run.replace(NOT_A_LETTER, " ");
    if (letters === " ") return letters;
    return letters
      .normalize("NFKD")
      .replace(ACCENTS, "")
      .normalize("NFC")
      .replace(NOT_A_LETTER, " ")
      .replace(BEYOND_ASCII, (rest) => rest.toLowerCase())
      .replace(/[ßæœøđłıς]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
  });
}

/** A text as it is indexed. */
export function fold(text: string): string {
  const isAscii = (part: string): boolean => !/[^\0-\x7f]/.test(part);
  const letters = isAscii(text) ? text : foldLetters(text);
  return isAscii(letters) ? letters : letters.replace(UNSPACED_RUN, (run) => ` ${[...run].join(" ")} ${BREAK} `);
}

/** What the tokenizer makes of folded text. */
export function termsOf(folded: string): string[] {
  return folded.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()).match(/[a-z0-9\x80-\uffff]+/g) ?? [];
}

/** A plural, as in `URLs`, is not a part. */
const PART_BOUNDARY = /(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])/g;
const IN_CHAIN = /[\w./\\:-]/;
const LONGEST_IDENTIFIER = 80;

/** `parseHTTPHeader` becomes `parse HTTP Header`. */
export function splitCamelCase(folded: string): string {
  return folded.replace(PART_BOUNDARY, " ");
}

/**
 * Each distinct camelCase word in parts, with the path or chain of members that it stands in, so that `Profile.tsx`
 * finds `UserProfile.tsx`. Longer words are base64, not names.
 */
export function identifierParts(folded: string): string {
  const chains = new Set<string>();
  const humps = /[A-Za-z0-9][A-Z]/g;
  for (let hump = humps.exec(folded); hump; hump = humps.exec(folded)) {
    let [start, end] = [hump.index, hump.index];
    while (IN_CHAIN.test(folded.charAt(start - 1))) start--;
    while (IN_CHAIN.test(folded.charAt(end))) end++;
    humps.lastIndex = end;
    chains.add(folded.slice(start, end));
  }
  const split = [...chains].flatMap((chain) => {
    const words = chain
      .split(/[^A-Za-z0-9]+/)
      .filter(({ length }) => length <= LONGEST_IDENTIFIER)
      .join(" ");
    const parts = splitCamelCase(words);
    return parts === words ? [] : parts;
  });
  return split.join(` ${BREAK} `);
}
