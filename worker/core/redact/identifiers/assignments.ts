// Finds values that are given to a secret's name, in the syntaxes of code, settings files and commands.
import type { Span } from "../../../../schema/redact/rule.ts";
import { kindOf, NAME_ENDING, type NameKind } from "./secret-names.ts";
import { isBareSecret, isSecretLiteral, type Setting } from "./secret-values.ts";

const QUOTE_AHEAD = String.raw`(?=[bru@]?\\?["'\x60])`;
const SEPARATORS = [
  // name = value, with any closing quote, type or Markdown stars, and a line break before a quoted value
  String.raw`(?:\\?["']\]?|\*\*)?(?::? ?&?str(?:ing)?(?= =))?[ \t]{0,20}(?::=|=>|=(?![=~])|:(?!:))(?:\*\*(?= ))?(?:\s{1,40}${QUOTE_AHEAD}(?!.{0,60}["']:)|[ \t]{0,20})`,
  String.raw`(?<=(?:^|\n)\w{1,60})=(?==[^\s=]{8})`, // A line whose value begins with =
  String.raw`(?<=--[\w-]{1,40}) `, // --password value
  `(?<=(?:with|set|encrypted) password) ${QUOTE_AHEAD}`, // SQL
  String.raw`(?<=(?:define|getenv|environ\.get|setenv)\(["']\w{1,60})["'], ?${QUOTE_AHEAD}`,
  String.raw`(?<=name: \w{1,60})\r?\n {0,40}value: `, // Kubernetes
  String.raw`(?<=<[\w-]{1,40})>(?=[^<>\s]{1,200}</)`, // XML
];
const HEAD = new RegExp(`(?<name>${NAME_ENDING})(?:${SEPARATORS.join("|")})`, "gi");

/** A value is judged by this much of it, so that each name costs a bounded look. */
const JUDGED_CHARACTERS = 256;
const OPENING_QUOTE = /^[bru@]?(\\"|["'`])/;

type Candidate = { start: number; ending: RegExp; style: Setting["style"] | "quoted" };

export function* findAssignments(text: string): Iterable<Span> {
  const head = new RegExp(HEAD);
  for (let match = head.exec(text); match; match = head.exec(text)) {
    const nameEnd = match.index + (match.groups?.name?.length ?? 0);
    const lead = text.slice(Math.max(0, match.index - 60), nameEnd);
    const kind = kindOf(lead);
    const span =
      kind && secretAfter(text, { kind, lead, separator: text.slice(nameEnd, head.lastIndex), from: head.lastIndex });
    if (!span) continue;
    head.lastIndex = span.end;
    yield span;
  }
}

type Head = { kind: NameKind; lead: string; separator: string; from: number };

function secretAfter(text: string, head: Head): Span | null {
  const { start, ending, style } = candidateAt(text, head);
  const window = text.slice(start, start + JUDGED_CHARACTERS);
  const stop = window.search(ending);
  const value = stop === -1 ? window : window.slice(0, stop);
  const isWhole = value.length < JUDGED_CHARACTERS;
  const next = window.charAt(value.length) || "\n";
  if (style === "quoted" && isWhole && /[\r\n]/.test(next)) return null;
  const { kind, separator } = head;
  if (!(style === "quoted" ? isSecretLiteral(kind, value) : isBareSecret(kind, value, { style, separator, next })))
    return null;
  const rest = isWhole ? 0 : text.slice(start + value.length).search(ending);
  return { start, end: rest === -1 ? text.length : start + value.length + rest, kind: "password" };
}

function candidateAt(text: string, { lead, separator, from }: Head): Candidate {
  const [opening, quote] = OPENING_QUOTE.exec(text.slice(from, from + 3)) ?? [];
  if (opening && quote) {
    const closing = quote === '"' ? /(?<!\\)"|\n/ : quote === "'" ? /['\n]/ : quote === "`" ? /[`\n]/ : /\\"|\n/;
    return { start: from + opening.length, ending: closing, style: "quoted" };
  }
  if (separator === ">") return { start: from, ending: /</, style: "environment" };
  // On a line of its own, a value may hold any punctuation.
  const toWhiteSpace = /[,;]?(?:\s|$)|["'`]|\\[nr]/;
  if (separator === "=" && /(?:^|[\s"'`])[A-Z][A-Z\d_]*$/.test(lead))
    return { start: from, ending: toWhiteSpace, style: "environment" };
  const isLine =
    /(?:^|\n)[ \t-]*[\w.-]+$/.test(lead) && /^\S*[ \t]*(?:[\r\n]|$)/.test(text.slice(from, from + JUDGED_CHARACTERS));
  const style = separator === "=" || separator === " " ? "tight" : isLine ? "line" : "spaced";
  // Elsewhere it ends before the next parameter, or the bracket or full stop that closes a clause.
  return { start: from, ending: isLine ? toWhiteSpace : /[)\]}.]{0,4}(?:[\s"'`,;\\]|$)|&\w{1,40}=/, style };
}
