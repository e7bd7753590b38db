// Tells `password = "hunter2"` from `password = readPassword()`. Only the value's look and its place can say.
import type { NameKind } from "./secret-names.ts";

/**
 * Where a value stands. The less sure it is that a value stands there, the more it must look like a secret.
 * - `string`: in quotes, so it is data.
 * - `word`: unquoted, where no variable can stand, as in `DB_PASSWORD=…` or `--password …`.
 * - `line`: unquoted and alone with its name on a line, as in YAML, but also in a type or a docstring.
 * - `inline`: amid code or prose.
 * - `near`: only near the name.
 */
export type Place = "string" | "word" | "line" | "inline" | "near";

/** A value is judged by this much of it, so that each name costs a bounded look. */
export const JUDGED_CHARACTERS = 128;

const PLACEHOLDER = anyOf(
  /^\\?\$(?:[{(]|(?:[a-z_][a-z\d_]*|[A-Z\d_]+|[A-Za-z]+|[a-z]+(?:[A-Z][a-z]+)+\d?|env:\w+)$)/, // A variable
  /^(?:\{\{|\{%|<%|<\?|#\{|\\\(|%[({]\w+[)}]|%[-+#.\d]*[a-z]$|%\w+%$|@\w+@$|__\w+__$)|[$#]\{[\w.]+[}:(]|\{\{.*\}\}/, // A template's hole
  /^(?:\{[\w.:! [\]()-]*\}?|<[\w.:/| -]*>?|\[[A-Za-z_ -]*\]?)$|^\[REDAC/, // A hole in a format or in a manual
  /^(?:[*x.•●…_#?-]+|X+)$|^[\w-]{0,12}(?:\.\.\.|…|\*\*\*|xxxx|XXXX)[\w*]{0,4}$/, // Blanked out
  /^(?:[Yy]our|YOUR)[_ A-Z-]|[_ -](?:here|HERE)$/,
);
const KEYWORD =
  /^(?:str|string|text|bytes|char|int|integer|[iuf]\d{1,3}|number|bool|boolean|object|function|any|unknown|never|void|true|false|null|nil|none|undefined|empty|await|new|required|optional|yes|off|varchar|redacted|hidden|masked|unset|default|inherit|include|omit)$/i;
const NOT_A_SECRET = anyOf(
  /^(?:[a-z]{2,10}:\/\/|arn:|urn:|[~.]{0,2}\/[\w./-]*$|[A-Za-z]:[\\/])/, // A link or a path
  /^[\w./-]+\.(?:[cm]?[jt]sx?|py|rb|go|rs|sh|java|html?|json|ya?ml|txt|md|pem|key|env|conf|test)(?::[\w:]+)?$/, // A file
  /^[~^><=]+\d+\.\d|^v?\d+(?:\.\d+)+(?:\\|-[a-z]|$)|^-(?:0x)?[\da-f]+$|^0x\w{40}$|^\d+\/\d+$|^[\d.]+(?:%|m?s)$/, // A version or a figure
  /^[A-Z][A-Z\d]*(?:_[A-Z\d]*[A-Z]\d?)+$/, // A variable's name
  /^\\(?:033|x1b|e|u001b)\[|^#[\dA-Fa-f]{6}$|^(?:\\u[\dA-Fa-f]{4})+$/, // A colour or a symbol
  /^[a-z]+[.-][1-9]00(?:-[a-z]+)?$|^\.[*+]|^\w+ \| \w+$|^SecretStr$/, // A design token, a pattern or a quoted type
  /%s\W|\W%s|[\u3000-\u9fff\uac00-\ud7af]{2}/, // A format, or a message in a script without spaces
  /^(?:required|nullable|sometimes)\||^(?:id|type|src)=/, // A list of rules or options
);
const MESSAGE = /^\p{Lu}\p{Ll}+ \p{L}+|(?:^| )(?:[Pp]asswords?|must|is|the|not|to|of|for)(?: |$)|:$|%[sdv]/u;
/** A label or a field's name, such as "Password", "newPassword" or "client_secret". */
const LABEL =
  /^[#.]?(?:[A-Za-z]+[_.-])*(?:pass(?:word|wd|phrase)?|[A-Za-z]*[a-z]Pass(?:word|phrase)(?=$|[_.-])(?<=^[a-z].*)|Pass(?:word|phrase|wort)|Contraseña|Senha|Wachtwoord|PASS(?:WORD|WD|ED)?|passed|pwd)(?:[_.-][A-Za-z]+)*$|^(?:client|api|app|shared)[_-]?[Ss]ecret$|^[Ss]ecret[_-]?[Kk]ey$|^[a-z]+\.[a-z._]*secret$/;

const PATH = String.raw`[A-Za-z_$][\w$]{0,60}(?:(?:[!?&]?\.|::|->)[A-Za-z_$#][\w$]{0,60}){0,8}`;
const MEMBER = new RegExp(`^[&*!@:+-]{0,2}${PATH}[!?+-]{0,2}$`);
const CALL = new RegExp(String.raw`^[&*!@([]{0,3}(?:\][*]?)?(${PATH})(?:[!?]|\?\.|::)?([([<{])`);
const SETTINGS_OBJECT =
  /^(?:process|import|os|env|config|cfg|settings|self|this|args|opts|options|secrets|var|local)\./;
const TYPE =
  /^[&*?]?(?:[A-Z]\w*(?:Array|Key|Token|Secret|Password|Buffer|String|Bytes|Str|Hash|Credentials?|Type|Field|Input|Like|Ref|Source|Provider|Value|Data|Sequence)|Bytes\d*|Buffer|Secret|Token|Password|Field)(?:\[\])?\??$/;
/** Words that make an identifier a variable, a type or an algorithm, even with a digit in it. */
const CODE_WORD =
  /^(?:pass(?:word|wd)?|pwd?|secret|token|key|value|val|arg|argv|param|str|string|input|field|data|text|buf|tmp|var|line|part|row|item|result|match|hash|hashed|[a-z])\d?$|^(?:sha|md|base|b|utf|u?int|float|bytes|char|aes|rsa|hs|rs|argon|pbkdf|pkcs|oauth|x|ed|v)-?\d{1,5}(?:$|[a-z_-])|^[bs]crypt|^[a-z_]+=\w|^\w{1,2}[-+*/^%]\w{1,2}$/;
const NAMES_A_SECRET = /pass|pwd|secret|token|key|hash|digest/i;
const PROSE_WORD =
  /^(?:flags?|options?|arguments?|parameters?|switch|value|and|are|but|for|the|was|has|now|not|with|when|that|will|can|from|instead|prompt|command|only|also|does|must|should|without|given|missing|invalid|incorrect|wrong|expired|changed|updated|unchanged|set|same|failed|passed|works|done|enabled|disabled|below|above|rotated|revoked|removed|encrypted|stored|saved|reset|valid|accepted|rejected|denied)[.,:]?$/i;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value.slice(0, JUDGED_CHARACTERS));
}

export function isSecretValue(kind: NameKind, value: string, place: Place): boolean {
  if (value.length >= JUDGED_CHARACTERS && place !== "string") return looksRandom(value) && !CALL.test(value);
  // `"password: " + value + "…"` has quotes in the same places as a string.
  if (value.length < 3 || /^\s|\s$|^[,)](?:\s|$)|^([+.,])[\w$.]+\1$/.test(value)) return false;
  if (isPlaceholder(value) || KEYWORD.test(value) || LABEL.test(value) || !/[A-Za-z\d]/.test(value)) return false;
  if (place !== "string" && isCode(value, place)) return false;
  if (kind === "maybe-key" || place === "near")
    return looksRandom(value) && /^(?=.*[A-Za-z]{2}|.*[a-f])[\w+/=.~:|%-]+$/.test(value);
  if (looksRandom(value)) return true;
  if (NOT_A_SECRET.test(value) || (kind === "pass" && /[^!-~]/.test(value))) return false;
  if (/\s/.test(value)) return kind === "password" && place === "string" && !MESSAGE.test(value);
  const isData = place === "string" || place === "word";
  if (!isData && isVariable(value)) return false;
  if (kind === "key") return value.length >= 8 && /\d/.test(value) && (isData || isMixed(value, place));
  if (kind === "pass" && !isData) return looksLikePassword(value) && !/[-_/]/.test(value);
  if (place === "inline") return looksLikePassword(value);
  if (kind === "pass" && /^\d{1,5}$/.test(value)) return false;
  return !value.endsWith(":") && (place === "string" || !PROSE_WORD.test(value));
}

/** A call, an index, a member or a type, or the start of one. */
function isCode(value: string, place: Place): boolean {
  const [type = ""] = value.split("|");
  if (TYPE.test(type) || KEYWORD.test(type.replace(/^[&*?]|^\[\]|(?:\[\])?[!?]?$/g, ""))) return true;
  // Code that fills a line or a word closes its brackets in order, and a generated password seldom does.
  if (
    (place === "line" || place === "word") &&
    !/[([{]$/.test(value) &&
    looksRandom(value) &&
    !hasPairedBrackets(value)
  )
    return false;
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

function isVariable(value: string): boolean {
  if (CODE_WORD.test(value) || /^0x[\dA-Fa-f]{1,8}$/.test(value)) return true;
  if (!MEMBER.test(value)) return false;
  return /^[&*!@:+-]\D*$|^_/.test(value) || (NAMES_A_SECRET.test(value) && /^[a-z].*(?:_|[a-z\d][A-Z])/.test(value));
}

/** Unlike `base64Url` or `IDENT_2`, which a lexer's `token` may hold. */
function isMixed(value: string, place: Place): boolean {
  return /[A-Za-z]/.test(value) && !/[^!-~]|[([<]/.test(value) && (wordShare(value) < 0.5 || place === "line");
}

/** Letters with a digit or a symbol among them, but not a figure such as `8-character` or a sum such as `a+1`. */
function looksLikePassword(value: string): boolean {
  if (/^\d{6,}$/.test(value)) return true;
  if (/^\d{1,4}(?:\+|-[a-z]+|[a-z]{1,3}|-\d+)$|^[Tt]est[_A-Z]|[=<>]|^\w+[+*/-]\d$/.test(value)) return false;
  return value.length >= 4 && /[A-Za-z]/.test(value) && /\d|.[@#$%^&*!]./.test(value);
}

/** Long, and not made of words. */
export function looksRandom(whole: string): boolean {
  const value = whole.slice(0, 64);
  if (value.length < 16 || /[^!-~]|:\/\/|\\[ux]|^-?\d+\.\d|^0x\w{40}$/.test(value)) return false;
  const changes = value.length - value.replace(/[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])/g, "").length;
  if (changes >= (/^(?:[a-z\d]+|[A-Z\d]+)$/.test(value) ? 4 : value.length / 3)) return true;
  // Short parts, as in `os.fs.tmp_db`, are no words either, but a random value has a long run somewhere.
  const hasLongRun =
    /(?:^|[^A-Za-z\d])[A-Za-z\d]{12}/.test(value) || (changes > 1 ? /[^\w./:|-]/ : /[@#%^].*[@#%^&*!?$]/).test(value);
  return hasLongRun && wordShare(value) < 0.5;
}

/** How much of a value's letters and digits is in parts that could be spoken. */
function wordShare(value: string): number {
  const parts = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const words = parts.filter((part) => part.length > 2 && /[aeiouy]/i.test(part) && !/[^aeiouy]{5}/i.test(part));
  return words.join("").length / (parts.join("").length || 1);
}
