import { seededRandom } from "../../support/random.ts";

const ODD = [..."\0\n\r\t \\\"'`=:;,.-_@$%&|<>()[]{}é密", "\ud800", "\udc00", "😀", "\\n", "[REDACTED:", "-----"];

/** Seeded texts, each of a few pieces of the samples and odd characters. */
export function mutationsOf(samples, count, seed) {
  const { below, chance, pick } = seededRandom(seed);
  const piece = () => {
    const sample = pick(chance(0.3) ? ODD : samples);
    return chance(0.5) ? sample : sample.slice(below(sample.length / 2), sample.length - below(sample.length / 2));
  };
  return Array.from({ length: count }, () => Array.from({ length: 1 + below(4) }, piece).join(""));
}
