// Finds the values that are given to a secret's name. Three things decide: what the name says (secret-names.ts), how the
// value is tied to it (syntaxes.ts), and how the value looks (secret-values.ts).
import { matchAt, matchesOf, type Place, type Span } from "./rule.ts";
import { kindOf, NAME_STEMS, type NameKind } from "./secret-names.ts";
import { isSecretValue, JUDGED_CHARACTERS } from "./secret-values.ts";
import { SYNTAXES, type Syntax } from "./syntaxes.ts";

/** From a stem to the end of its name. */
const NAME_END = new RegExp(String.raw`(?:${NAME_STEMS})\w{0,40}(?:-[a-z]{1,20}\b){0,4}`, "gi");
const NAME_START =
  /(?<=((?:\b(?:api|access|secret|private|license|signing|encryption|next|page|unexpected) )?[\w.-]{0,60}))/iy;
/** A mask, or a part of an address such as `arn:aws:…:secret:name`. */
const IN_A_LABEL = /(?<=\[REDACTED:)|(?<=\w:)[\w.-]{1,60}:\w/y;
/** "tests pass:" and "--- PASS:" report a result. */
const RESULT = /(?<=[A-Za-z)] |\d )[Pp]ass\W|PASS(?:\*\*)?[:\s]|Pass(?::| (?![:=]))/y;
const AFTER_A_USER = /(?<=\b(?:user|username|login)["']? ?[:=] ?\S{1,60}[\s,/|]{1,40})/iy;
/** A declaration or a member, so what is not in quotes is code. */
const IN_CODE = /(?<=\b(?:const|let|var|val|final) (?:mut )?|\$)|(?:self|this)\./y;
/** `test ? "password" : "text"` and `case "password": …` assign nothing. */
const IN_A_CHOICE = /(?<=(?:\? ?|case )["'`])[\w.-]{1,100}["'`] ?:|(?<=\? )[\w.]{1,100} :/y;

/** The end of a clause or an argument, or a small word. */
const NOTHING_GIVEN =
  /[.;]\s|\)[,;:\n]|, (?!value)|\.[a-z]{1,5}\(?\)| (?:a|an|and|as|at|be|by|for|from|if|in|of|on|that|the|to|with) /y;

const OPENING_QUOTE = /(?:[bruLN@]|u8)?("""|'''|\\"|["'`“])/y;
const CLOSING_QUOTES: Record<string, RegExp> = {
  '"': /(?<!\\)"|\n/,
  "'": /(?<!\\)'|\n/,
  "`": /[`\n]/,
  "“": /[”\n]/,
  '\\"': /\\"|\n/,
};
/** Where no code can stand, a value may hold any punctuation. */
const WORD_ENDING = /[,;]?(?:\s|$)|["'`]|\\[nr]/;
/** Elsewhere it ends before the next parameter, or the bracket or full stop that closes a clause. */
const INLINE_ENDING = /(?![\w=])(?:[)\]}.:?]{0,4}(?:[\s"'`,;\\]|<\/|$)|&\w{1,40}=|\)\.|[^ -~])/;

const BLOCK_START = /["']?:[ \t]{1,40}[|>][+\d-]{0,2}[ \t]{0,40}(?:#[^\n]{0,120})?(?:\r?\n){1,3}( {1,80})(?=\S)/y;
const BLOCK_OF_A_PAIR = /["']?\r?\n {0,80}value(?=: [|>])/y;
const BLOCK_LINE = /[ \t]{0,40}\r?\n( +)[^\r\n]*/y;
const INDENT = /(?<=(?:^|\n)([ -]{0,80})[^\n]{0,120})/y;
const VALUE_FIRST =
  /(?<=\bvalue["']? ?[:=] ?(?:["']([^"'\n]{1,256})["'],?\s{1,40}|(?<=- value: )([^\s"']{1,256})\r?\n {1,40})["']?(?:name|key)["']? ?[:=] ?["']?[\w.:/-]{0,60})/diy;

type Name = { start: number; end: number; kind: NameKind };

export function* findNamedValues(text: string): Iterable<Span> {
  let lastEnd = 0;
  for (const match of matchesOf(NAME_END, text)) {
    const name = match.index >= lastEnd && nameAt(text, match);
    const span = name && (blockAfter(text, name) ?? valueAfter(text, name) ?? valueBefore(text, name));
    if (!span) continue;
    lastEnd = span.end;
    yield span;
  }
}

function nameAt(text: string, { index, 0: tail }: RegExpExecArray): Name | null {
  const head = matchAt(NAME_START, text, index)?.[1] ?? "";
  const [start, end] = [index - head.length, index + tail.length];
  const kind = kindOf(head + tail);
  if (!kind || matchAt(IN_A_LABEL, text, start) || matchAt(IN_A_CHOICE, text, start)) return null;
  if (kind === "pass" && matchAt(RESULT, text, start)) {
    return matchAt(AFTER_A_USER, text, start) ? { start, end, kind: "password" } : null;
  }
  return { start, end, kind };
}

function valueAfter(text: string, name: Name): Span | null {
  // Most names in code and prose are given no value, and one look shows that.
  if (matchAt(NOTHING_GIVEN, text, name.end)) return null;
  for (const syntax of SYNTAXES) {
    const link = matchAt(syntax.link, text, name.end);
    const span = link && valueAt(text, name.end + link[0].length, name, syntax);
    if (span) return span;
  }
  return null;
}

function valueAt(text: string, from: number, name: Name, { quoted, bare, ending }: Syntax): Span | null {
  const [opening, quote] = matchAt(OPENING_QUOTE, text, from) ?? [];
  if (opening && quote) {
    // Backticks are more often Markdown's or a shell's than a string's, and then they hold code.
    const place = quote === "`" && quoted === "string" ? bare : quoted;
    const closing = CLOSING_QUOTES[quote] ?? /"""|'''|\n/;
    return place && secretAt(text, from + opening.length, { kind: name.kind, place, ending: closing, isQuoted: true });
  }
  if (!bare) return null;
  const place = bare === "inline" && matchAt(IN_CODE, text, name.start) ? "near" : bare;
  const usualEnding = place === "word" || place === "line" ? WORD_ENDING : INLINE_ENDING;
  return secretAt(text, from, { kind: name.kind, place, ending: ending ?? usualEnding, isQuoted: false });
}

type ValueRules = { kind: NameKind; place: Place; ending: RegExp; isQuoted: boolean };

function secretAt(text: string, start: number, { kind, place, ending, isQuoted }: ValueRules): Span | null {
  const window = text.slice(start, start + JUDGED_CHARACTERS);
  const stop = window.search(ending);
  const value = stop === -1 ? window : window.slice(0, stop);
  const isWhole = value.length < JUDGED_CHARACTERS;
  // A quote that is never closed, or one with a word right after it, was the end of another string.
  if (isQuoted && isWhole && /^(?:\n|$|["'`][\w$%{])/.test(window.slice(value.length))) return null;
  if (!isSecretValue(kind, value, place)) return null;
  const rest = isWhole ? 0 : text.slice(start + value.length).search(ending);
  return { start, end: rest === -1 ? text.length : start + value.length + rest, kind: "password" };
}

/** A YAML block scalar: the lines under `name: |` that are indented further than the name. */
function blockAfter(text: string, name: Name): Span | null {
  const from = name.end + (matchAt(BLOCK_OF_A_PAIR, text, name.end)?.[0].length ?? 0);
  const [header, indent] = matchAt(BLOCK_START, text, from) ?? [];
  if (!header || !indent || indent.length <= (matchAt(INDENT, text, from)?.[1]?.length ?? 0)) return null;
  const start = from + header.length;
  const first = secretAt(text, start, {
    kind: name.kind,
    place: "string",
    ending: /[ \t]{0,40}(?:[\r\n]|$)/,
    isQuoted: false,
  });
  if (!first || text.startsWith("-----", start)) return null;
  let { end } = first;
  for (
    let line = matchAt(BLOCK_LINE, text, end);
    line?.[1]?.startsWith(indent);
    line = matchAt(BLOCK_LINE, text, end)
  ) {
    end += line[0].length;
  }
  return { ...first, end };
}

/** `{"value": "…", "name": "DB_PASSWORD"}` */
function valueBefore(text: string, name: Name): Span | null {
  const [start, end] = matchAt(VALUE_FIRST, text, name.start)?.indices?.slice(1).find(Boolean) ?? [];
  if (start === undefined || end === undefined) return null;
  return isSecretValue(name.kind, text.slice(start, end), "string") ? { start, end, kind: "password" } : null;
}
