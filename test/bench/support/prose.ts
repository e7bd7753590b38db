import { seededRandom } from "../../support/random.ts";

const COMMON = "the to a and of in is that it for this with on not file test error function value return".split(" ");
const SYLLABLES =
  "re con de in pro ex com ter al ment tion ing ver lo ad ca che par se ren der ti mo del su ba fi na gu".split(" ");
const VOCABULARY = 20_000;

/** Synthetic text with word frequencies as in real prose (Zipf), and with identifiers, paths and code spans. */
export function proseWriter(seed) {
  const random = seededRandom(seed);
  const wordAt = (rank) => {
    if (rank < COMMON.length) return COMMON[rank];
    let word = "";
    for (let rest = rank + SYLLABLES.length; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
      word += SYLLABLES[rest % SYLLABLES.length];
    }
    return word;
  };
  const word = () => wordAt(Math.floor(VOCABULARY ** random.next()) - 1);
  const capital = () => word().replace(/^./, (letter) => letter.toUpperCase());
  const piece = () => {
    const roll = random.next();
    if (roll < 0.03) return `\`${word()}${capital()}()\``;
    if (roll < 0.04) return `src/${word()}/${word()}.ts`;
    if (roll < 0.045) return `${word()} —`;
    return roll < 0.11 ? `${word()}.` : word();
  };
  return (words) => Array.from({ length: words }, piece).join(" ");
}
