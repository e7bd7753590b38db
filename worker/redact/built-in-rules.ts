// The built-in rules. Each reads the text once, with a bounded look at each place, so all take linear time.
import { findAssignments, isPlaceholder } from "./assignments.ts";
import { PROVIDER_KEY } from "./provider-keys.ts";
import { patternRule, type Rule, type Span } from "./rule.ts";

const JWT = /(?:(?<![\w-])|(?<=\\[nrt]|%3[Dd]|%20))eyJ[\w-]{6,}\.[\w-]{3,}\.[\w-]*(?:\.[\w-]{8,}\.[\w-]{8,})?/g;
const URL_PASSWORD = /(?<lead>:\/\/[^\s:/]{0,128}:)[^\s/"'`]{1,256}(?=@[\w[$])/g;
const AUTHORIZATION = /(?<lead>\b(?:bearer|basic|authorization: token) )[\w.~+/-]{12,}={0,2}/gi;
const CURL_PASSWORD = /(?<lead> (?:-u|--user) ["']?[\w.@-]{1,64}:)[^\s"']{3,256}/g;
const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_FOOTER = /-----END [A-Z0-9 ]{0,30}-----/y;
const KEY_LINE = /(?:\s|\\[nr]){1,40}(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,200})/y;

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
  patternRule("password", CURL_PASSWORD, (value) => !isPlaceholder(value) && !/^(?:\d+|[a-z-]+)$/.test(value)),
  patternRule(
    "key",
    AUTHORIZATION,
    (value) => /=$/.test(value) || (value.length >= 16 && /\d.*\d/.test(value.slice(0, 200))),
  ),
  findAssignments,
];
