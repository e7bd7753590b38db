import type { Rule } from "../../../schema/redact/rule.ts";

/** Reaches each syntax, each test of a name or a value, and the providers' shapes. */
const SAMPLE = `src/components/Form.tsx token_a=1 a_key=1 pass: a-1; token: a1-a1-a1; password = a(1); password = "a b";
secret: Aaaaaaaaaaaaaaaa1; secret: a1; secret: aaa\n`;

/**
 * Compiles the rules' patterns while the isolate starts, which has its own CPU allowance. The first text with a secret's
 * name in it would otherwise pay for that, with several times the free plan's 10 ms.
 */
export function warmUp(rules: readonly Rule[]): void {
  // V8 compiles a pattern to machine code on its second use, or at once for a long text, and apart for wide characters.
  const texts = [" ", "—"].map((filler) => SAMPLE.repeat(2).padEnd(1100, filler));
  for (const text of texts) for (const rule of rules) Array.from(rule(text));
}
