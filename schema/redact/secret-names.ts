/**
 * What a name says of its value. A `password` may be any word, and a `key` is long. `pass` is as often a test's result or a
 * compiler's step as a password. A `maybe-key` is usually no secret, so only a random value counts.
 */
export type NameKind = "password" | "pass" | "key" | "maybe-key";

/** Every secret's name holds one of these. `kindOf` then decides. */
export const NAME_STEMS = "pass|pw|secret|token|key|auth|cred|psk";

// These read a name in snake_case.
const NEUTRAL_SUFFIX =
  /(?:_(?:prod|production|dev|staging|test|live|old|new|base|value|data|string|str|hex|b64|base64|confirm|confirmation)|_?\d{1,2})$/;
/** A switch, a message, or the name of a secret that is kept elsewhere. */
const ABOUT_A_SECRET =
  /(?:^|_)(?:is|has|use|no|show|hide|require|enable|allow|forgot|reset|change|ask|prompt|enter|invalid|wrong|bad|incorrect|missing|empty|weak|existing|pull|tls|label|err|error|msg)_(?:[a-z]+_)?[a-z]+$/;
const PASSWORD =
  /(?:pass(?:word|wd|phrase|code)|secret|secret_?key|(?:^|^_|[a-z]{2}_|db|root|bind)pwd?|(?:^|wpa_|wifi_)psk)$/;
const ACCOUNT_PASS =
  /(?:db|database|sql|pg|postgres|mongo|redis|rabbitmq|mq|smtp|mail|imap|ftp|ssh|ldap|vpn|wifi|user|admin|root|login|auth|store|key|require|default|app|api)_?pass$/;
const PLAIN_PASS =
  /(?:first|second|last|next|single|low|high|band|render|shadow|compiler?|opt|ation|forward|backward|tests?|all|num|total|should|must|expected|proxy|color|icon|status|result)_pass$/;
const PLAIN_TOKEN =
  /(?:^|_)(?:page|next|continuation|pagination|sync|cancel|cancellation|idempotency|public|key|design|eos|bos|pad|unk|sep|start|end|unexpected)_?token$/;
const KEY =
  /(?:token|(?:api|access|account|auth|app|private|signing|encryption|master|license|subscription|shared)_?key|_auth|masterauth)$/;
const PLAIN_KEY =
  /(?:^|_)(?:cache|idempotency|pub|public|publishable|primary|foreign|sort|partition|row|range|hash|storage|object|s3|file|site|host|gpg|pgp|map|item|node|index|query|lock|dedupe?|routing|unique|registry|reg|class|websocket|socket|this|self)_key$/;
const MAYBE_KEY = /[a-z\d_]_key$|(?:^|_)(?:auth|authorization|credentials?|creds|secrets|api_?keys|passwords)$/;
/** As in `TOKEN_GITHUB`, unless the rest says what is kept about the secret, as in `TOKEN_ID`. */
const INSIDE = /(?:^|_)(?:password|secret|token|api_?key)_/;
const DETAIL =
  /_(?:ids?|uuid|guid|arn|name|ref|file|path|dir|url|uri|endpoint|hash|digest|sha|md|checksum|fingerprint|version|type|address|addr|mint|program|contract|chars|charset|characters|alphabet|pattern|regexp?|re|key|token|oid)$/;

/** Null if the name is no secret's. Its words may be joined in any way, or by spaces. */
export function kindOf(name: string): NameKind | null {
  const words = name
    .slice(-80)
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[ .:/-]/g, "_")
    .toLowerCase()
    .replace(NEUTRAL_SUFFIX, "");
  if (PASSWORD.test(words)) return ABOUT_A_SECRET.test(words) ? "maybe-key" : "password";
  if (ACCOUNT_PASS.test(words)) return "password";
  if (/(?:^|_)pass$/.test(words)) return PLAIN_PASS.test(words) ? null : "pass";
  if (KEY.test(words)) return PLAIN_TOKEN.test(words) ? null : "key";
  if (MAYBE_KEY.test(words)) return PLAIN_KEY.test(words) ? null : "maybe-key";
  return INSIDE.test(words) && !DETAIL.test(words) ? "maybe-key" : null;
}
