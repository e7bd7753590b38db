// The built-in rules. Each reads the text once, with a bounded look at each place, so all take linear time.
import { Buffer } from "node:buffer";
import { findAssignments } from "./assignments.ts";
import { PROVIDER_KEY } from "./provider-keys.ts";
import { patternRule, type Rule, type Span } from "./rule.ts";
import { isPlaceholder } from "./secret-values.ts";

const JWT = /(?:(?<![\w-])|(?<=\\[nrt]|%3[Dd]|%20))eyJ[\w-]{6,}\.[\w-]{3,}\.[\w-]*(?:\.[\w-]{8,}\.[\w-]{8,})?/g;
const URL_PASSWORD = /(?<lead>:\/\/[^\s:/]{0,128}:)[^\s/"'`]{1,256}(?=@[\w[${</])/g;
const AUTHORIZATION = /(?<lead>\bauthorization["']?[:=] ?["']?(?:bearer|basic|token) )[\w.~+/|-]{8,}={0,2}/gi;
const BEARER = /(?<lead>\bbearer )[\w.~+/|-]{16,}={0,2}/gi;
const BASIC = /(?<lead>\bBasic )[A-Za-z0-9+/]{12,}={0,2}/g;
const COMMAND_PASSWORD =
  /(?<lead> (?:-u|--user)(?<=curl [^\n]{0,400})[ =]["']?[\w.@-]{1,64}:| -p(?<=mysql[^\n]{0,200})["']?|IDENTIFIED BY ')[^\s"']{3,256}/g;
const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
/** A diff that removes the key puts a dash of its own before each line. */
const KEY_FOOTER = /-{5,8}END [A-Z0-9 ]{0,30}-----/y;
/** A line may be quoted, numbered, in a diff or in a string. */
const KEY_LINE =
  /(?:[\s>|"'+#*,-]|\\[nr]|\d{1,5}[|:]){0,40}(?:[A-Za-z0-9+/=]{24,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,200})/y;

function* findPrivateKeys(text: string): Iterable<Span> {
  for (const header of text.matchAll(KEY_HEADER)) {
    const bodyStart = header.index + header[0].length;
    const end = endOfWholeKey(text, bodyStart) ?? endOfKeyLines(text, bodyStart);
    if (end > bodyStart) yield { start: header.index, end, kind: "private-key" };
  }
}

/** Code that merely names the header and the footer has no base64 between them. */
function endOfWholeKey(text: string, bodyStart: number): number | null {
  const footerStart = text.indexOf("-----", bodyStart);
  KEY_FOOTER.lastIndex = footerStart;
  if (footerStart === -1 || !KEY_FOOTER.test(text)) return null;
  const body = text.slice(bodyStart, footerStart);
  return /[A-Za-z0-9+/]{32}/.test(body) || !/[^\w\s+/=\\]/.test(body) ? KEY_FOOTER.lastIndex : null;
}

/** For a key whose end was not pasted. */
function endOfKeyLines(text: string, bodyStart: number): number {
  let end = bodyStart;
  for (KEY_LINE.lastIndex = end; KEY_LINE.test(text); ) end = KEY_LINE.lastIndex;
  return end;
}

export const BUILT_IN_RULES: readonly Rule[] = [
  findPrivateKeys,
  patternRule("key", PROVIDER_KEY),
  patternRule("jwt", JWT),
  // `host:8080?to=a@b` has a port, not a password.
  patternRule("password", URL_PASSWORD, (value) => !isPlaceholder(value) && !/^\d+[?#,]/.test(value)),
  patternRule("password", COMMAND_PASSWORD, (value) => !isPlaceholder(value) && !/^pass(?:word)?$/.test(value)),
  patternRule("key", AUTHORIZATION, (value) => !isPlaceholder(value) && !/^[A-Z_]+$|^[a-z_-]+$/.test(value)),
  patternRule("key", BEARER, (value) => /\d\D{0,40}\d/.test(value)),
  patternRule("password", BASIC, (value) => /^[ -9;-~]*:[ -~]+$/.test(Buffer.from(value, "base64").toString())),
  findAssignments,
];
