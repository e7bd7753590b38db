// Tells `password = "hunter2"` from `password = readPassword()`. Only the name and the value's look can say.
import type { Span } from "./rule.ts";

const PASSWORD_NAMES = "password|passwd|passphrase|pwd|[_.-]pass|secret";
const KEY_NAMES = "token|(?:api|access|account|secret|private|signing|encryption|master)[_-]?key(?:_base)?|_auth";
const SECRET_NAME = new RegExp(`(?:${PASSWORD_NAMES}|${KEY_NAMES})$`, "i");
const PASSWORD_NAME = new RegExp(`(?:${PASSWORD_NAMES})$`, "i");

const SEPARATOR = String.raw`(?:\\?["']\]?)?(?:: ?str(?:ing)?(?= =))?[ \t]{0,20}(?::=|=>|=(?![=~])|:(?!:))[ \t]{0,20}|(?<=--[\w-]{1,40}) `;
const VALUE = [
  String.raw`\\"(?<escaped>[^"\\\n]{1,512})\\"`,
  String.raw`"(?<double>(?:[^"\\\n]|\\.){1,512})"`,
  String.raw`'(?<single>[^'\n]{1,512})'`,
  "`(?<template>[^`\\n]{1,512})`",
  String.raw`(?<bare>[^\s"'\x60,;\\]{1,512})`,
].join("|");
const ASSIGNMENT = new RegExp(`(?<name>${PASSWORD_NAMES}|${KEY_NAMES})(?<separator>${SEPARATOR})(?:${VALUE})`, "gi");

/** A variable, a template's hole, or dots and stars in a value's place. */
const PLACEHOLDER = /^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_\d]+$|[{<]|#\{|%\(|%s$|%\w+%$|\[REDAC|[*x.•…_-]+$)/;
const KEYWORD =
  /^(?:str|string|text|bytes|int|number|bool|boolean|any|unknown|true|false|null|nil|none|undefined|await|new|required|optional|yes|no|varchar)$/i;
const MENTIONS_A_NAME = /pass|pwd|secret|token|key/i;

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Whether a string that is kept under this name, in code or in a payload, is a secret. */
export function isSecretLiteral(name: string, value: string): boolean {
  if (!SECRET_NAME.test(name) || value.length < 3 || isPlaceholder(value) || KEYWORD.test(value)) return false;
  if (/pwd$/i.test(name) && /^(?:[/~]|[a-z]:[\\/])/i.test(value)) return false;
  // `"password: " + value + "…"` has quotes in the same places.
  if (/^\s|\s$|^[,)]/.test(value)) return false;
  const hasDigit = /\d/.test(value);
  if (!PASSWORD_NAME.test(name)) return !/\s/.test(value) && (hasDigit ? value.length >= 8 : looksRandom(value));
  return hasDigit || !/password/i.test(value);
}

export function* findAssignments(text: string): Iterable<Span> {
  const pattern = new RegExp(ASSIGNMENT);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { name = "", separator = "", escaped, double, single, template, bare } = match.groups ?? {};
    const valueStart = match.index + name.length + separator.length;
    const value = bare === undefined ? (escaped ?? double ?? single ?? template ?? "") : trimBare(bare);
    const start = valueStart + (bare !== undefined ? 0 : escaped !== undefined ? 2 : 1);
    const end = start + value.length;
    const context = {
      name,
      separator,
      before: text.slice(Math.max(0, match.index - 40), match.index),
      next: text[end],
    };
    if (bare === undefined ? isSecretLiteral(name, value) : isBareSecret(value, context)) {
      yield { start, end, kind: "password" };
      pattern.lastIndex = end;
    } else {
      // What was taken for a value may hold the next assignment.
      pattern.lastIndex = valueStart;
    }
  }
}

/** Leaves out the next parameter of a query string, and the brackets or full stop that end a clause. */
function trimBare(bare: string): string {
  const value = bare.split(/&(?=\w{1,40}=)/, 1)[0] ?? "";
  let end = value.length;
  while (end > 0 && ")]}.".includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
}

type Context = { name: string; separator: string; before: string; next: string | undefined };

function isBareSecret(value: string, { name, separator, before, next = "\n" }: Context): boolean {
  if (!isSecretLiteral(name, value) || /^[([&*!@-]/.test(value.replace(/^[!@*&]\w*\d.*/, "x"))) return false;
  const isExpression = /^[\w$]+(?:(?:[!?]?\.|::|->)[A-Za-z_$][\w$]*)*(?:[([<]|!\()/.test(value);
  const isMember = /^[A-Za-z_$][\w$]{0,30}(?:(?:[!?]?\.|::|->)[A-Za-z_$][\w$]{0,40})+!?$/.test(value);
  if (isExpression || isMember) return false;
  const isTight = separator === "=" || separator === " ";
  if (!/^[A-Za-z_]\w*$/.test(value)) return /[\p{L}\d]/u.test(value);
  // What is left could be a variable. It is one where code would go on, or when it is named like the target.
  if (/\d/.test(value)) return isTight || next !== ";" || value.length >= 16;
  if (MENTIONS_A_NAME.test(value) && !/[A-Z]{3}/.test(name)) return false;
  if (isTight) return next !== "," && next !== ")" && (separator === "=" || /[\r\n]/.test(next));
  const isSettingLine = /(?:^|\n)[ \t-]*[\w.-]*$/.test(before) && /[\r\n]/.test(next) && separator.includes(":");
  return isSettingLine && (/^[a-z]+$/.test(value) || looksRandom(value));
}

/** Without a digit: long, and changing case far more often than an identifier does. */
function looksRandom(value: string): boolean {
  return value.length >= 20 && (value.match(/[a-z][A-Z]/g)?.length ?? 0) >= value.length / 6;
}
