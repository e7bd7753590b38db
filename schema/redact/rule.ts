export type Span = { start: number; end: number; kind: string };

/** Finds where secrets lie in a text. */
export type Rule = (text: string) => Iterable<Span>;

/** Masks each match, or what follows its group `lead`. */
export function patternRule(kind: string, pattern: RegExp, isSecret: (value: string) => boolean = Boolean): Rule {
  return (text) => {
    const spans: Span[] = [];
    for (const match of matchesOf(pattern, text)) {
      const start = match.index + (match.groups?.lead?.length ?? 0);
      const end = match.index + match[0].length;
      if (isSecret(text.slice(start, end))) spans.push({ start, end, kind });
    }
    return spans;
  };
}

/** An operator's pattern, which ignores case if it begins with `(?i)`. Throws if it is no regular expression. */
export function parsePattern(source: string): RegExp {
  return new RegExp(source.replace(/^\(\?i\)/, ""), source.startsWith("(?i)") ? "gi" : "g");
}

/** Most texts have no match, and asking first is far cheaper than the copy of the pattern that `matchAll` makes. */
export function matchesOf(pattern: RegExp, text: string): Iterable<RegExpExecArray> {
  return text.search(pattern) === -1 ? [] : text.matchAll(pattern);
}

/** The match of a sticky pattern at one place. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/**
 * A global pattern in which each `[…]{20,}` is spelled `[…]{20}[…]*`. The two match alike, but for the first V8 keeps
 * a stack entry for every character, and throws on a run of some megabytes.
 */
export function runPattern(source: string, flags = ""): RegExp {
  return new RegExp(source.replace(/(\[[^[\]]+\]|\\w)\{(\d+),\}/g, "$1{$2}$1*"), `g${flags}`);
}

/**
 * Where a value stands. The less sure it is that a value stands there, the more it must look like a secret.
 * - `string`: in quotes, so it is data.
 * - `word`: unquoted, where no variable can stand, as in `DB_PASSWORD=…` or `--password …`.
 * - `line`: unquoted and alone with its name on a line, as in YAML, but also in a type or a docstring.
 * - `inline`: amid code or prose.
 * - `near`: only near the name.
 */
export type Place = "string" | "word" | "line" | "inline" | "near";
