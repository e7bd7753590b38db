// A laptop must know which lines the operator's patterns would mask, but a pattern can itself be a secret, such as a code
// name. So a laptop gets a blurred one, which matches all that the pattern does, and a little more.

/** The parts of a pattern that are syntax, and then a run of letters and digits that stand for themselves. */
const PART =
  /\(\?<?!|\(\?<[\w$]+>|\(\?[ims-]+:|\{\d+,?\d*\}|\[(?:\\.|[^\]\\])*\]|\\(?:k<[\w$]+>|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[A-Za-z]|\d+|.)|(?<word>[A-Za-z\d\x80-\uffff]+)/gs;
const TOLD_CHARACTERS = 4;
const GROUP_SIZE = 4;

/**
 * Of each word it tells the length, and the first four characters as each one of four: `bluebird` becomes
 * [`-c][l-o][t-w][d-g] and four of anything. What must not follow or precede is dropped. The form is the setting's.
 */
export function blurPattern({ source, ignoreCase }: RegExp): string {
  const blurred = source.replace(PART, (part: string, word: string | undefined, at: number) => {
    if (word === undefined) return part.startsWith("(?") && part.endsWith("!") ? `${part.slice(0, -1)}=|` : part;
    // "Anything" that is repeated would match whole files.
    const isRepeated = /[*+{]/.test(source[at + word.length] ?? "");
    const isTold = (index: number): boolean => index < TOLD_CHARACTERS || (isRepeated && index === word.length - 1);
    return Array.from({ length: word.length }, (_, index) =>
      isTold(index) ? groupOf(word.charCodeAt(index)) : "[^]",
    ).join("");
  });
  return ignoreCase ? `(?i)${blurred}` : blurred;
}

function groupOf(code: number): string {
  const first = code - (code % GROUP_SIZE);
  const [from, to] = [first, first + GROUP_SIZE - 1].map((end) => `\\u${end.toString(16).padStart(4, "0")}`);
  return `[${from}-${to}]`;
}
