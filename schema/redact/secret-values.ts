// Tells `password = "hunter2"` from `password = readPassword()`. Only the value's look and its place can say.
import { CALL, isCode, isVariable, KEYWORD } from "./code-values.ts";
import { looksRandom, wordShare } from "./randomness.ts";
import type { Place } from "./rule.ts";
import type { NameKind } from "./secret-names.ts";

/** A value is judged by this much of it, so that each name costs a bounded look. */
export const JUDGED_CHARACTERS = 128;

const PLACEHOLDER = anyOf(
  /^\\?\$(?:[{(]|(?:[a-z_][a-z\d_]*|[A-Z\d_]+|[A-Za-z]+|[a-z]+(?:[A-Z][a-z]+)+\d?|env:\w+)$)/, // A variable
  /^\$[a-z_]\w*(?:->|[:@/.-]\$[a-z_]\w*$)/, // A member of one, or two that are joined
  /^(?:\{\{|\{%|<%|<\?|#\{|\\\(|%[({]\w+[)}]|%[-+#.\d]*[a-z]$|%\w+%$|@\w+@$|__\w+__$)|[$#]\{[\w.]+[}:(]|\{\{.*\}\}/, // A template's hole
  /^(?:\{[\w.:! [\]()-]*\}?|<[\w.:/| -]*>?|\[[A-Za-z_ -]*\]?)$|^&lt;|^\[REDAC/, // A hole in a format or in a manual
  /^(?:[*x.•●…_#?-]+|X+|\*\*\*\w+\*\*\*)$|^[\w-]{0,12}(?:\.\.\.|…|\*\*\*|xxxx|XXXX)[\w*]{0,4}$/, // Blanked out
  /^(?:[Yy]our|YOUR)[_ A-Z-]|[_ -](?:here|HERE)$/,
);
const NOT_A_SECRET = anyOf(
  /^(?:[a-z]{2,10}:\/\/|arn:|urn:|[~.]{0,2}\/[\w./-]*$|[A-Za-z]:[\\/])/, // A link or a path
  /^[\w./-]+\.(?:[cm]?[jt]sx?|py|rb|go|rs|sh|java|html?|json|ya?ml|txt|md|pem|key|env|conf|test)(?::[\w:]+)?$/, // A file
  /^[~^><=]+\d+\.\d|^v?\d+(?:\.\d+)+(?:\\|-[a-z]|$)|^-(?:0x)?[\da-f]+$|^0x\w{40}$|^\d+\/\d+$|^[\d.]+(?:%|m?s)$/, // A version or a figure
  /^[A-Z][A-Z\d]*(?:_[A-Z\d]*[A-Z]\d?)+(?:_\d)?$/, // A variable's name
  /^[Xx](?:-[A-Za-z]+\d?){2,}$|^(?:[A-Z][A-Za-z]*-){2,}(?:Secret|Token|Key)$/, // A header's name
  /^\\(?:033|x1b|e|u001b)\[|^#[\dA-Fa-f]{6}$|^(?:\\u[\dA-Fa-f]{4})+$/, // A colour or a symbol
  /^[a-z]+[.-][1-9]00(?:-[a-z]+)?$|^\.[*+]|^\w+ \| \w+$|^SecretStr$/, // A design token, a pattern or a quoted type
  /%s\W|\W%s|[\u3000-\u9fff\uac00-\ud7af]{2}/, // A format, or a message in a script without spaces
  /^(?:required|nullable|sometimes)\||^(?:id|type|src)=/, // A list of rules or options
);
const MESSAGE = /^\p{Lu}\p{Ll}+ \p{L}+|(?:^| )(?:[Pp]asswords?|must|is|the|not|to|of|for)(?: |$)|:$|%[sdv]/u;
/** A label or a field's name, such as "Password", "newPassword" or "client_secret". */
const LABEL =
  /^[#.]?(?:[A-Za-z]+[_.-])*(?:pass(?:word|wd|phrase)|[A-Za-z]*[a-z]Pass(?:word|phrase)(?=$|[_.-])(?<=^[a-z].*)|Pass(?:word|phrase|wort)|Contraseña|Senha|Wachtwoord|PASS(?:WORD|WD))(?:[_.-][A-Za-z]+)*$|^(?:[Pp]ass(?:ed)?|PASS(?:ED)?|pwd)$|^(?:client|api|app|shared)[_-]?[Ss]ecret$|^[Ss]ecret[_-]?[Kk]ey$|^[a-z_]+\.[a-z._]*secret[a-z_]*$/;

const PROSE_WORD =
  /^(?:flags?|options?|arguments?|parameters?|switch|value|and|are|but|for|the|was|has|now|not|with|when|that|will|can|from|instead|prompt|command|only|also|does|must|should|needs|takes|requires|without|given|missing|invalid|incorrect|wrong|expired|changed|updated|unchanged|set|same|failed|passed|works|done|enabled|disabled|below|above|rotated|revoked|removed|encrypted|stored|saved|reset|valid|accepted|rejected|denied)[.,:]?$/i;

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
