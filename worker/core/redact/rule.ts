export type Span = { start: number; end: number; kind: string };

/** Finds where secrets lie in a text. */
export type Rule = (text: string) => Iterable<Span>;

/** Masks each match, or what follows its group `lead`. */
export function patternRule(kind: string, pattern: RegExp, isSecret: (value: string) => boolean = Boolean): Rule {
  return function* (text) {
    for (const match of text.matchAll(pattern)) {
      const start = match.index + (match.groups?.lead?.length ?? 0);
      const end = match.index + match[0].length;
      if (isSecret(text.slice(start, end))) yield { start, end, kind };
    }
  };
}
