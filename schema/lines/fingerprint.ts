// A fingerprint is a short hash of one line of code, without its white space. A turn keeps those of the lines that it
// added, and `why` looks for them among those of a file as it is now. They are stored: the hash can never change.
import { Buffer } from "node:buffer";
import { withoutSpacing } from "../match.ts";
import { BUILT_IN_RULES } from "../redact/built-in-rules.ts";
import { parsePattern, patternRule, type Rule } from "../redact/rule.ts";
import { shortDigest } from "../short-digest.ts";
import { FINGERPRINT_LENGTH } from "./runs.ts";

/** A shorter run of lines, such as `return nil }`, is written too often to tell who wrote it. */
export const SHORTEST_RUN_CHARACTERS = 40;
/** Files have much in common, such as their imports, so code that came from an unknown one must be longer. */
export const SHORTEST_MOVED_CHARACTERS = 100;

/** `characters` leaves out white space. A blank line has no fingerprint, nor has one that holds a secret. */
export type Line = { fingerprint: string; characters: number };

/** The built-in rules for secrets, and the operator's patterns as the server tells them. */
export function secretRules(masks: readonly string[]): Rule[] {
  return [...BUILT_IN_RULES, ...masks.map((mask) => patternRule("custom", parsePattern(mask)))];
}

/** Lines end at a line feed, as for git. The rules read the whole text, since a secret can span lines. */
export function fingerprintLines(text: string, rules: readonly Rule[]): Line[] {
  const secrets = rules.flatMap((rule) => [...rule(text)]).sort((a, b) => b.start - a.start);
  let [start, secretEnd] = [0, 0];
  return text.split("\n").map((line) => {
    const end = start + line.length;
    while ((secrets.at(-1)?.start ?? Infinity) < end) secretEnd = Math.max(secretEnd, secrets.pop()?.end ?? 0);
    const hasSecret = secretEnd > start;
    start = end + 1;
    const bare = withoutSpacing(line);
    return { fingerprint: bare === "" || hasSecret ? "" : fingerprintOf(bare), characters: bare.length };
  });
}

/** FNV mixes a text's last bytes poorly, so the line is padded, and the middle of the digest is taken. */
function fingerprintOf(bare: string): string {
  const digest = Buffer.from(shortDigest(`${bare}\n\n\n`), "hex");
  return digest.subarray(2).toString("base64url").slice(0, FINGERPRINT_LENGTH);
}
