// Credentials in URLs, connection strings, HTTP headers and cookies.
import { Buffer } from "node:buffer";
import { looksRandom } from "./randomness.ts";
import { matchesOf, patternRule, type Rule, runPattern, type Span } from "./rule.ts";
import { isPlaceholder, isSecretValue, JUDGED_CHARACTERS } from "./secret-values.ts";

const URL_PASSWORD = /(?<lead>:\/\/[^\s:/]{0,128}:)[^\s/"'`]{1,256}(?=@[\w[${</])/g;
/** A database's URL has no `@` in its path, so there a password may hold a slash. */
const DATABASE_PASSWORD =
  /(?<lead>:\/\/(?<=(?:postgres|postgresql|mysql|mongodb|\+srv|rediss?|amqps?):\/\/)[\w.-]{0,128}:)(?!\d{1,5}\/)[^\s@"'`]{1,256}(?=@\w)/g;
const URL_TOKEN = /(?<lead>:\/\/)[\w-]{20,256}(?=(?::|:x-oauth-basic)?@\w)/g;
/** Go's `user:…@tcp(host)` and Oracle's `thin:user/…@host`. */
const DSN_PASSWORD =
  /(?<lead>:(?<=\w:)(?=[^\s:]{1,100}@(?:tcp|unix)\()|(?::thin:|sqlplus )\w{1,60}\/)[^\s"'`]{1,100}(?=@)/g;
const PGPASS_PASSWORD =
  /(?<lead>:[56]43\d:(?<=(?:^|[\s"'])[\w.*-]{1,100}:\d{4}:)[\w*-]{1,64}:[\w.@-]{1,64}:)[^\s"']{3,256}/g;
/** What signs a link, or names a session outside a header. */
const PARAMETER = runPattern(
  String.raw`(?<lead>=(?<=(?:[?&;](?:sig|X-Amz-Signature|X-Goog-Signature|Signature|key)|SESSIONID|SESSID|sessionid|\.sid|_session)=))[\w%.+/~-]{16,}={0,2}`,
);

const AUTHORIZATION = runPattern(
  String.raw`(?<lead>authorization\\?["']?\]? ?(?:[:=,]|=>)? ?\\?["'\x60]?(?:bearer|basic|token|api-?key|key|bot|ssws|splunk|negotiate|ntlm|oauth) )[\w.~+/|:-]{8,}={0,2}`,
  "i",
);
const BEARER = runPattern(String.raw`(?<lead>\bbearer )[\w.~+/|-]{16,}={0,2}`, "i");
const BASIC = runPattern(String.raw`(?<lead>\bBasic )[A-Za-z0-9+/]{12,}={0,2}`);
/** `auth=("user", "…")` and its like in HTTP clients. */
const BASIC_PAIR =
  /(?<lead>(?:auth ?= ?|Auth|basic_auth|Credentials?)\(["'][^"'\n]{1,100}["'], ?["'])[^"'\n]{1,256}(?=["']\))/g;

/** `curl -u KEY:`, with no password. */
const KEY_AS_USER = /(?<lead> -u ["']?)[\w-]{20,256}(?=:["']?(?:\s|$))/g;

/** A line of curl's or a browser's `cookies.txt`. */
const STORED_COOKIE = /(?<lead>\t(?:TRUE|FALSE)\t\d{1,12}\t\S{1,80}\t)\S{16,4096}/g;
const COOKIES = /(?:cookies?\\?["']?\]?(?: ?[:=,(]| (?=["']|\w{1,40}=))| -b (?=["']|[\w.-]{1,40}=))[^\n]{0,8192}/gi;
const COOKIE = /(?<![\w.-])([\w.-]{1,80})(?:=["']?|["'][:,] ?["'])([\w%.+/|:~=$!*-]+)/g;
const SESSION_COOKIE = /sess|sid$|auth|token|jwt|remember|login|identity/i;

function* findCookies(text: string): Iterable<Span> {
  for (const line of matchesOf(COOKIES, text)) {
    for (const { 0: pair, 1: name = "", 2: value = "", index } of line[0].matchAll(COOKIE)) {
      const end = line.index + index + pair.length;
      const isSecret = isSecretValue(
        SESSION_COOKIE.test(name) ? "key" : "maybe-key",
        value.slice(0, JUDGED_CHARACTERS),
        "line",
      );
      if (isSecret) yield { start: end - value.length, end, kind: "key" };
    }
  }
}

function isUrlPassword(value: string): boolean {
  // `host:8080?to=a@b` has a port, not a password.
  return !isPlaceholder(value) && !/^\d+[?#,]|^\[?(?:pass(?:word|wd|phrase)?|pwd?|token)\]*$/i.test(value);
}

function isToken(value: string): boolean {
  return isSecretValue("key", value.slice(0, JUDGED_CHARACTERS), "line");
}

function isBasicPair(value: string): boolean {
  return /^[ -9;-~]*:[ -~]+$/.test(Buffer.from(value, "base64").toString());
}

export const CONNECTION_RULES: readonly Rule[] = [
  ...[URL_PASSWORD, DATABASE_PASSWORD, DSN_PASSWORD, PGPASS_PASSWORD].map((pattern) =>
    patternRule("password", pattern, isUrlPassword),
  ),
  patternRule("key", URL_TOKEN, looksRandom),
  patternRule("key", PARAMETER, looksRandom),
  patternRule("key", AUTHORIZATION, (value) => !isPlaceholder(value) && !/^[A-Z_]+$|^[A-Z]?[a-z_.-]+$/.test(value)),
  patternRule("key", KEY_AS_USER, looksRandom),
  patternRule("key", BEARER, isToken),
  patternRule("password", BASIC, isBasicPair),
  patternRule("password", BASIC_PAIR, (value) => isSecretValue("password", value, "string")),
  patternRule("key", STORED_COOKIE, looksRandom),
  findCookies,
];
