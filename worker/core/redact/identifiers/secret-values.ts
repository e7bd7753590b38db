// Tells `password = "hunter2"` from `password = readPassword()`. Only the value's look and its setting can say.
import type { NameKind } from "./secret-names.ts";

/** How an unquoted value is set, and the character after it. */
export type Setting = { style: "environment" | "tight" | "line" | "spaced"; separator: string; next: string };

/** A variable, a template's hole, or dots and stars in a value's place. */
const PLACEHOLDER =
  /^(?:\$[{(]|\$(?:[a-z_][a-z\d_]*|[A-Z\d_]+|[A-Za-z]+)$|\{\{|\{[\w.:! -]*\}?$|<[\w. -]*>?$|#\{|%\(|%s$|%\w+%$|\[REDAC|[*x.•…_-]+$)/;
const KEYWORD =
  /^(?:str|string|text|bytes|int|[iuf]\d{1,3}|number|bool|boolean|any|unknown|true|false|null|nil|none|undefined|await|new|required|optional|yes|no|varchar)$/i;
const TYPE_NAME = /^[A-Z]\w*(?:Array|Key|Token|Secret|Password|Buffer|String|Bytes|Str|Hash|Credentials?)$/;
const NOT_A_SECRET = [
  /^(?:https?:\/\/|[~.]{0,2}\/[\w./-]*$|[a-z]:[\\/])/i, // A link or a path
  /^[~^><=]+\d+\.\d|^\d+\.\d+\.\d+$/, // A version
  /^[A-Z][a-z]+ [a-z]+\b|(?:^| )[Pp]asswords? |^required\|/, // A message or a rule
  /^[A-Z]+(?:_[A-Z]+)+$/, // A variable's name
];
const MENTIONS_A_NAME = /pass|pwd|secret|token|key|hash|digest/i;
const PATH = String.raw`[A-Za-z_$][\w$]{0,60}(?:(?:[!?]?\.|::|->)[A-Za-z_$][\w$]{0,60}){0,8}`;
const CALL = new RegExp(
  String.raw`^[&*!@]?${PATH}!?(?:[([<]|[([<][\w$.,:*&=<>[\]()-]*[)\]>][\w$.!?()]*|[([<][a-z_][\w$.]*)$`,
);
const MEMBER = new RegExp(`^[&*!@]?${PATH}!?$`);
const SETTINGS_OBJECT = /^(?:process|import|os|env|config|settings|self|this|secrets|var|local)\./;

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Whether a string that is kept under such a name, in quotes or in a payload, is a secret. */
export function isSecretLiteral(kind: NameKind, value: string): boolean {
  // `"password: " + value + "…"` has quotes in the same places.
  if (value.length < 3 || /^\s|\s$|^[,)](?:\s|$)/.test(value) || isPlaceholder(value) || KEYWORD.test(value))
    return false;
  if (!looksRandom(value) && NOT_A_SECRET.some((shape) => shape.test(value))) return false;
  // A label or a field's name, such as "Password" or "newPassword".
  if (kind === "password") return !/^(?:[a-z]+[_.-])*(?:password|[a-z]*Password)(?:[_.-][a-z]+)*:?$/.test(value);
  const isLong = /\d/.test(value) ? value.length >= (kind === "key" ? 8 : 20) : looksRandom(value);
  return isLong && !/\s/.test(value);
}

export function isBareSecret(kind: NameKind, value: string, { style, separator, next }: Setting): boolean {
  if (!isSecretLiteral(kind, value) || !/[\p{L}\d]/u.test(value) || isType(value) || CALL.test(value)) return false;
  if (style === "environment") return !SETTINGS_OBJECT.test(value);
  if (!MEMBER.test(value)) return !/^[([{][\w$.]*$/.test(value);
  // What is left could be a variable, or a member of one.
  if (value.split(".").some(looksRandom)) return true;
  if (/[.:>]/.test(value) || /^[&*!@]\D*$/.test(value)) return false;
  const isNamedLikeOne = MENTIONS_A_NAME.test(value) && /_|[a-z\d][A-Z]|^(?:pass|pwd|secret|token)\w?$/.test(value);
  const goesOn = /[,;)]/.test(next);
  if (style === "tight")
    return !isNamedLikeOne && (/\d/.test(value) || !/[,)]/.test(next)) && (separator !== " " || !isProse(value));
  if (separator.includes("=")) return !MENTIONS_A_NAME.test(value) && !goesOn && /\d/.test(value);
  return !isNamedLikeOne && (/\d/.test(value) || (style === "line" && !goesOn));
}

function isType(value: string): boolean {
  const [first = ""] = value.split("|");
  const name = first.replace(/^[&*]|(?:\[\])?[!?]?$/g, "");
  return KEYWORD.test(name) || (TYPE_NAME.test(name) && !first.endsWith("Password!"));
}

/** What follows `--password` when a sentence is about the flag. */
function isProse(word: string): boolean {
  return /^(?:flags?|options?|arguments?|parameters?|switch|value|and|for|the|with|when|that|will|can|from|instead)$/.test(
    word,
  );
}

/** Long, and changing between lower case, capitals and digits far more often than an identifier does. */
function looksRandom(value: string): boolean {
  const changes = value.match(/[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0;
  return value.length >= 16 && changes >= value.length / 5 && !/\s|:\/\//.test(value);
}
