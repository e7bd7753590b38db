import { isJsonObject, type JsonObject } from "../../../schema/decode.ts";
import { BUILT_IN_RULES } from "../../../schema/redact/built-in-rules.ts";
import { patternRule, type Rule, type Span } from "../../../schema/redact/rule.ts";
import { kindOf } from "../../../schema/redact/secret-names.ts";
import { isSecretValue, JUDGED_CHARACTERS } from "../../../schema/redact/secret-values.ts";
import type { Settings } from "../../../schema/settings.ts";
import { digest } from "../text/digest.ts";
import { IDENTIFIER_RULES } from "./identifiers/rules.ts";
import { warmUp } from "./warm-up.ts";

export type Masked<Value> = { value: Value; count: number };

const MASK = /\[REDACTED:[a-z-]{1,12}\]/g;
/** A shorter header value, such as a version number, is no credential and would match ordinary text. */
const SHORTEST_CREDENTIAL = 16;

warmUp([...BUILT_IN_RULES, ...IDENTIFIER_RULES]);

/** Masks secrets, and makes text well-formed so that it can be stored. */
export class Redactor {
  readonly #identifierRules: readonly Rule[];
  readonly #rules: readonly Rule[];

  constructor(settings: Settings) {
    const {
      TURNLOG_ADMIN_TOKEN,
      TURNLOG_WEBHOOK_SECRET = "",
      TURNLOG_OIDC_CLIENT_SECRET = "",
      TURNLOG_OTLP_HEADERS,
    } = settings;
    const own = [
      TURNLOG_ADMIN_TOKEN,
      TURNLOG_WEBHOOK_SECRET,
      TURNLOG_OIDC_CLIENT_SECRET,
      ...Object.values(TURNLOG_OTLP_HEADERS),
    ];
    const ownRules = own.filter(({ length }) => length >= SHORTEST_CREDENTIAL).map(literalRule);
    const custom = settings.TURNLOG_REDACT_PATTERNS.map((pattern) => patternRule("custom", pattern));
    this.#identifierRules = [...IDENTIFIER_RULES, ...ownRules];
    this.#rules = [...BUILT_IN_RULES, ...ownRules, ...custom];
  }

  text(text: string): Masked<string> {
    return mask(text.toWellFormed(), this.#rules);
  }

  /** Every string and name in a JSON value. `name` is what the value is kept under. */
  json<Value>(value: Value, name = ""): Masked<Value> {
    let count = 0;
    const text = (original: string): string => {
      const masked = this.text(original);
      count += masked.count;
      return masked.value;
    };
    const walk = (inner: unknown, key: string): unknown => {
      if (Array.isArray(inner)) return inner.map((item) => walk(item, key));
      if (isJsonObject(inner)) {
        return Object.fromEntries(Object.entries(inner).map(([k, v]) => [text(k), walk(v, nameOfMember(inner, k))]));
      }
      if (typeof inner !== "string") return inner;
      const kind = kindOf(key);
      if (!kind || !isSecretValue(kind, inner.slice(0, JUDGED_CHARACTERS), "string")) return text(inner);
      count++;
      return maskFor("password");
    };
    return { value: walk(value, name) as Value, count };
  }

  /**
   * An id or a user. Things are paired, found and erased by these, so one that holds a secret gets a stable
   * alias, not a mask; and the operator's patterns, which may change or match every e-mail address, do not apply.
   */
  identifier(text: string): string {
    const wellFormed = text.toWellFormed().replaceAll("\0", "\uFFFD");
    return mask(wellFormed, this.#identifierRules).count === 0 ? wellFormed : `redacted-${digest(wellFormed)}`;
  }

  /** One spelling for a person, wherever the name comes from. */
  user(text: string): string {
    return this.identifier(text.trim()).toLowerCase();
  }
}

/** In `{"name": "DB_PASSWORD", "value": "…"}`, the value's name is its sibling. */
function nameOfMember(object: JsonObject, key: string): string {
  const name = key === "value" ? (object.name ?? object.key) : key === "Value" ? (object.Name ?? object.Key) : key;
  return typeof name === "string" ? name : key;
}

function maskFor(kind: string): string {
  return `[REDACTED:${kind}]`;
}

function literalRule(secret: string): Rule {
  return function* (text) {
    for (let start = text.indexOf(secret); start !== -1; start = text.indexOf(secret, start + secret.length)) {
      yield { start, end: start + secret.length, kind: "key" };
    }
  };
}

/** Rules all read the original, and spans that overlap are one secret. */
function mask(text: string, rules: readonly Rule[]): Masked<string> {
  const found: Span[] = [];
  for (const rule of rules) for (const span of rule(text)) found.push(span);
  if (found.length === 0) return { value: text, count: 0 };
  // An imported text has masks already. They come first, so that a match inside one adds nothing.
  const existing = [...patternRule("", MASK)(text)];
  const spans: Span[] = [...existing, ...found].sort((a, b) => a.start - b.start);
  let value = "";
  let count = 0;
  let position = 0;
  for (const { start, end, kind } of spans) {
    if (start >= position) {
      value += text.slice(position, start) + (kind ? maskFor(kind) : text.slice(start, end));
      if (kind) count++;
    }
    position = Math.max(position, end);
  }
  return { value: value + text.slice(position), count };
}
