// A digest of a text as it was sent would confirm a guess at what was masked in it. So a masked text has the digest of what
// is left. Release 0.2.0 and earlier kept the other kind, of texts and of tool calls, and those are replaced as they are read.
import { digest } from "../text/digest.ts";
import type { Detail, Text, Turn } from "./turn.ts";

/** The name of a tool call whose earlier name was a digest of its unmasked input. */
export const RENAMED_TOOL = "unnamed";
const UNMASKED_TOOL_NAME = /^[0-9a-f]{12}$/;

/** Returns the turn itself if it has no such digest. */
export function withMaskedDigests(turn: Turn): Turn {
  const { prompts, responses, commentary, reading, details } = turn;
  const isExposed = (text: Text): boolean => text.redactions > 0 && !text.is_digest_masked;
  const isExposedTool = ([kind, name]: Detail): boolean => kind === "tool" && UNMASKED_TOOL_NAME.test(name);
  if (![...prompts, ...responses, ...(commentary ?? [])].some(isExposed) && !details.some(isExposedTool)) return turn;
  const withSafeDigest = (text: Text): Text => (isExposed(text) ? withOwnDigest(text) : text);
  const safeResponses = responses.map(withSafeDigest);
  const answers = new Map(responses.map((text, index) => [text.digest, safeResponses[index]?.digest ?? null]));
  const iterations = reading?.iterations?.map((one) => ({ ...one, answer: answers.get(one.answer ?? "") ?? null }));
  return {
    ...turn,
    prompts: prompts.map(withSafeDigest),
    responses: safeResponses,
    details: details.map((detail, index) =>
      isExposedTool(detail) ? (detail.with(1, RENAMED_TOOL + index) as Detail) : detail,
    ),
    ...(commentary && { commentary: commentary.map(withSafeDigest) }),
    ...(reading && iterations && { reading: { ...reading, iterations } }),
  };
}

/** `text` stays the last field, as in a turn that is read from a row, since turns are compared as JSON. */
export function withOwnDigest({ text, ...rest }: Text): Text {
  return { ...rest, digest: digest(text), is_digest_masked: true, text };
}

/** Whether `masked` is `other` under more rules, as when an export is imported after the operator has added a pattern. */
export function isMaskingOf(masked: Text, other: Text): boolean {
  if (masked.at !== other.at || masked.redactions <= other.redactions) return false;
  const [first = "", ...rest] = masked.text.split(/\[REDACTED:\w+\]/);
  const last = rest.pop() ?? "";
  // A mask alone would match anything.
  if ([first, ...rest, last].join("") === "") return false;
  let from = first.length;
  for (const part of rest) {
    from = other.text.indexOf(part, from + 1);
    if (from < 0) return false;
    from += part.length;
  }
  return other.text.startsWith(first) && other.text.endsWith(last) && from < other.text.length - last.length;
}
