// A transcript has all of a half's texts, in order. Hooks saw some of them, perhaps spelled differently, and may have
// seen later ones. With the transcript's [A, B, C] and the hooks' [b, d], the half is [A, b, C, d]. Then b records that it
// stands in B's place, so that the transcript's list can be had again at the next merge.
import { LIMITS } from "../../../schema/limits.ts";
import { withoutSpacing } from "../../../schema/match.ts";
import { compareText } from "../../../schema/measure.ts";
import { type Half, isFromHook, type Text } from "./turn.ts";

/** Two texts are alike if half of the words in so many of their first characters are the same. */
const COMPARED_CHARACTERS = 2000;

type Compared = { text: Text; plain: string; words: Set<string> };

/** Ways for a hook's text to be a transcript's, the surest first: equal, containing it, or alike in its words. */
const SAMENESS: ((hook: Compared, read: Compared) => boolean)[] = [
  (hook, read) => hook.text.digest === read.text.digest || (hook.plain === read.plain && read.plain !== ""),
  (hook, read) => read.plain !== "" && hook.plain.includes(read.plain),
  (hook, read) => 4 * [...hook.words].filter((word) => read.words.has(word)).length > hook.words.size + read.words.size,
];

/** `hooks` are in capture order. The transcript's list is taken from `all`. */
export function interleave(half: Half, hooks: Text[], all: readonly Text[]): Text[] {
  const listed = transcriptsList(all);
  if (listed.size === 0) return hooks;
  const open = new Map([...listed].map(([place, text]) => [place, compared(text)]));
  const seen = hooks.map(compared);
  const places = new Map<Compared, number>();
  const mayHoldMore: Compared[] = [];
  for (const [strength, isSame] of SAMENESS.entries()) {
    for (const hook of seen.filter((one) => !places.has(one))) {
      const [place] = [...open].find(([, other]) => !other.text.is_by_place && isSame(hook, other)) ?? [];
      if (place === undefined) continue;
      places.set(hook, place);
      open.delete(place);
      if (strength > 0 && (half === "responses" || hook.text.is_stand_in)) mayHoldMore.push(hook);
    }
  }
  const alike = new Set(places.keys());
  // What is spelled quite differently, such as a command and its expansion, is known by its place. That holds only for
  // the first prompt, since hooks never see some of the later ones.
  for (const [place, hook] of seen.entries()) {
    const isFree = listed.has(place)
      ? open.has(place) && (half === "responses" || place === 0)
      : place < Math.max(...listed.keys());
    if (!isFree || places.has(hook)) continue;
    places.set(hook, place);
    open.delete(place);
  }

  const unseen = [...open].filter(
    ([, { text, plain }]) => !isFromHook(text) && !mayHoldMore.some((hook) => hook.plain.includes(plain)),
  );
  const placed = seen.map((hook, index) => {
    const place = places.get(hook);
    if (place !== undefined)
      return {
        place,
        text: listed.has(place)
          ? { ...hook.text, covers_place: place, ...(!alike.has(hook) && { is_by_place: true as const }) }
          : hook.text,
      };
    const next = seen.slice(index).find((later) => places.has(later));
    return { place: ((next && places.get(next)) ?? Number.MAX_VALUE) - 0.5, text: hook.text };
  });
  return [...placed, ...unseen.map(([place, { text }]) => ({ place, text }))]
    .sort((a, b) => a.place - b.place)
    .map(({ text }) => text);
}

/** The transcript's texts by place, in order. Where its own spelling is gone, a hook's stands for it. */
export function transcriptsList(texts: readonly Text[]): Map<number, Text> {
  const byPlace = new Map<number, Text>();
  for (const text of texts) {
    const place = text.transcript_place ?? text.covers_place;
    if (place === undefined || place > LIMITS.textsPerHalf) continue;
    const known = byPlace.get(place) ?? text;
    const preference =
      Number(isFromHook(known)) - Number(isFromHook(text)) ||
      text.redactions - known.redactions ||
      text.text.length - known.text.length ||
      compareText(text.digest, known.digest) ||
      known.at - text.at;
    byPlace.set(place, preference > 0 ? text : known);
  }
  return new Map([...byPlace].sort(([a], [b]) => a - b));
}

export function withoutPlace(text: Text): Text {
  if (text.covers_place === undefined) return text;
  const { covers_place: _place, is_by_place: _isByPlace, ...rest } = text;
  return rest;
}

/** Whether one text has all of another, spacing aside. */
export function holds(whole: string, part: string): boolean {
  return part.length <= 2 * whole.length && withoutSpacing(whole).includes(withoutSpacing(part));
}

function compared(text: Text): Compared {
  const words = new Set(text.text.slice(0, COMPARED_CHARACTERS).match(/[\p{L}\p{N}]+/gu));
  return { text, plain: withoutSpacing(text.text), words };
}
