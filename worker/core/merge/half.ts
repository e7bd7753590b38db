import { USAGE_COUNTERS, type Usage } from "../../../schema/event.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { compareText, headBytes } from "../../../schema/measure.ts";
import { interleave, withoutPlace } from "./interleave.ts";
import { isMaskingOf } from "./masked-digests.ts";
import { type Half, isFromHook, type Text } from "./turn.ts";

export const TEXT_SEPARATOR = "\n\n";

/**
 * Merges a turn's prompts, or its responses: the hooks' texts in capture order, each once, interleaved with the transcript's
 * and cut to the half's size. Cutting is safe for later merges: a hook's text moves earlier only when it is sent again with
 * an earlier time, and that copy is whole.
 */
export function mergeHalf(half: Half, all: readonly Text[]): { texts: Text[]; isOverfull: boolean } {
  const byDigest = new Map<string, Text>();
  const fromHooks = all.filter(isFromHook).map(withoutPlace);
  const standIns = fromHooks.filter((text) => text.is_stand_in);
  for (const given of fromHooks) {
    const standIn = standIns.find((candidate) => covers(candidate, given));
    const masked = fromHooks.find((other) => isMaskingOf(other, given));
    const text = standIn
      ? { ...standIn, usage: standIn.usage ?? given.usage }
      : masked
        ? mergeRepeat(masked, given)
        : given;
    const known = byDigest.get(text.digest);
    byDigest.set(text.digest, known ? mergeRepeat(known, text) : text);
  }
  const hooks = [...byDigest.values()].sort((x, y) => x.at - y.at || compareText(x.digest, y.digest));
  const texts = interleave(half, hooks, all);
  return { texts: fit(texts.slice(0, LIMITS.textsPerHalf)), isOverfull: texts.length > LIMITS.textsPerHalf };
}

export function joinTexts(texts: readonly Text[]): string | null {
  return texts.flatMap(({ text }) => text || []).join(TEXT_SEPARATOR) || null;
}

export function isTruncated(texts: readonly Text[]): boolean {
  return (
    texts.reduce((sum, { bytes }) => sum + bytes + TEXT_SEPARATOR.length, -TEXT_SEPARATOR.length) > LIMITS.halfBytes
  );
}

/** Of two reports for the same thing, the one that counts more. */
export function largerUsage(a: Usage | null, b: Usage | null): Usage | null {
  if (!a || !b) return a ?? b;
  const differing = USAGE_COUNTERS.find((name) => a[name] !== b[name]);
  return differing && (b[differing] ?? -1) > (a[differing] ?? -1) ? b : a;
}

export function fit(texts: readonly Text[]): Text[] {
  let room: number = LIMITS.halfBytes;
  return texts.map((text) => {
    const fitted = text.bytes <= room ? text : { ...text, text: headBytes(text.text, room) };
    room -= text.bytes + TEXT_SEPARATOR.length;
    return fitted;
  });
}

function covers(standIn: Text, other: Text): boolean {
  const between = (text: string): string => `${TEXT_SEPARATOR}${text}${TEXT_SEPARATOR}`;
  return !other.is_stand_in && between(standIn.text).includes(between(other.text));
}

/** The copies differ only where one was cut, or the operator's patterns changed between them. */
function mergeRepeat(a: Text, b: Text): Text {
  const preference =
    (a.repeated ?? 0) - (b.repeated ?? 0) ||
    a.redactions - b.redactions ||
    a.text.length - b.text.length ||
    compareText(a.text, b.text);
  return { ...(preference >= 0 ? a : b), at: Math.min(a.at, b.at), usage: largerUsage(a.usage, b.usage) };
}
