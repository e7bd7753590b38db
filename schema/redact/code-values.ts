// Recognises code in the place of a value: `password = row[3]`, `token: Option<String>`, `secret = sha256_digest`.
import { looksRandom } from "./randomness.ts";
import type { Place } from "./rule.ts";

export const KEYWORD =
  /^(?:str|string|text|bytes|char|int|integer|[iuf]\d{1,3}|number|bool|boolean|object|function|any|unknown|never|void|true|false|null|nil|none|undefined|empty|await|new|required|optional|yes|off|varchar|redacted|hidden|masked|unset|default|inherit|include|omit|utf-?8|ascii|latin-?1|hex|base64)$/i;
const PATH = String.raw`[A-Za-z_$][\w$]{0,60}(?:(?:[!?&]?\.|::|->)[A-Za-z_$#][\w$]{0,60}){0,8}`;
const MEMBER = new RegExp(`^[&*!@:+-]{0,2}${PATH}[!?+-]{0,2}$`);
export const CALL = new RegExp(String.raw`^[&*!@([]{0,3}(?:\][*]?)?(${PATH})(?:[!?]|\?\.|::)?([([<{])`);
const SETTINGS_OBJECT =
  /^(?:process|import|os|env|config|cfg|settings|self|this|args|opts|options|secrets|var|local)\./;
const TYPE =
  /^[&*?]?(?:[A-Z]\w*(?:Array|Key|Token|Secret|Password|Passphrase|Buffer|String|Bytes|Str|Hash|Credentials?|Type|Field|Input|Like|Ref|Source|Provider|Value|Data|Sequence|U8|U16|U32)|Bytes\d*|Buffer|Secret|Token|Password|Field)(?:\[\])?\??$/;
/** Words that make an identifier a variable, a type or an algorithm, even with a digit in it. */
const CODE_WORD =
  /^(?:pass(?:word|wd)?|pwd?|secret|token|key|value|val|arg|argv|param|str|string|input|field|data|text|buf|tmp|var|line|part|row|item|result|match|hash|hashed|[a-z])\d?$|^(?:(?:sha|base|utf|u?int|float|bytes|char|aes|rsa|argon|pbkdf|pkcs|oauth)-?\d{1,4}|md5|b64|x509|ed25519|[hr]s256)(?:$|[a-z_-])|^[bs]crypt|^[a-z_]+=\w|^\w{1,2}[-+*/^%]\w{1,2}$/;
const NAMES_A_SECRET = /pass|pwd|secret|token|key|hash|digest/i;

/** A call, an index, a member or a type, or the start of one. */
export function isCode(value: string, place: Place): boolean {
  const [type = ""] = value.split("|");
  if (TYPE.test(type) || KEYWORD.test(type.replace(/^[&*?]|^\[\]|(?:\[\])?[!?]?$/g, ""))) return true;
  // Code that fills a line or a word closes its brackets in order, and a generated password seldom does.
  const isWhole = (place === "line" || place === "word") && !/[([{]$/.test(value);
  if (isWhole && looksRandom(value) && !hasPairedBrackets(value)) return false;
  const [, callee, bracket = ""] = CALL.exec(value) ?? [];
  if (callee !== undefined) {
    // A generated password can start like a call, but seldom with a word, and seldom closes the bracket at its end.
    const last = value.replace(/[;,:!?]$/, "").slice(-1);
    const isClosed = last === bracket || last === ")]>}".charAt("([<{".indexOf(bracket));
    return (
      isClosed ||
      /^(?:[A-Z]?[a-z_]{3}[a-z\d_]*(?:$|[A-Z][a-z]|\W)|\w+\.\w{2}|[A-Z_]{3,}$)/.test(callee) ||
      (place === "inline" && !looksRandom(value))
    );
  }
  if (place === "word") return SETTINGS_OBJECT.test(value);
  if (MEMBER.test(value) && /\w(?:[!?&]?\.|::|->)/.test(value)) return !value.split(/\W/).some(looksRandom);
  return (
    /^[&*]?[([{/<|]/.test(value) && (place !== "line" || !looksRandom(value) || /[)\]}]$|\\|^\/.*\/[a-z]*$/.test(value))
  );
}

function hasPairedBrackets(value: string): boolean {
  const open: string[] = [];
  for (const [bracket] of value.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) open.push(bracket);
    else if (open.pop() !== "([{".charAt(")]}".indexOf(bracket))) return false;
  }
  return open.length === 0;
}

/** A name that code would give to a variable. */
export function isVariable(value: string): boolean {
  if (CODE_WORD.test(value) || /^0x[\dA-Fa-f]{1,8}$/.test(value)) return true;
  if (!MEMBER.test(value)) return false;
  return /^[&*!@:+-]\D*$|^_/.test(value) || (NAMES_A_SECRET.test(value) && /^[a-z].*(?:_|[a-z\d][A-Z])/.test(value));
}
