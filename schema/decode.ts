import { LIMITS } from "./limits.ts";
import { restoreClosingQuotes, reverseWindows1252 } from "./powershell-damage.ts";
import { Problem } from "./problem.ts";

export type JsonObject = Record<string, unknown>;
export type DecodeWarning = "damaged_text" | "encoding_repaired";
export type Decoded = { payload: JsonObject; warnings: DecodeWarning[] };
type ShapeLimits = { levels: number; values: number };

const BODY_SHAPE: ShapeLimits = { levels: LIMITS.nestingLevels, values: LIMITS.jsonValues };

/** A later mark may itself have been read as Windows-1252. */
const LEADING_MARKS = /^(?:\uFEFF|ï»¿)+/;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Turns a hook's raw bytes into its payload. Throws nothing but a `Problem`. */
export function decode(bytes: Uint8Array): Decoded {
  const { text, isDamaged } = decodeText(bytes);
  const warnings = new Set<DecodeWarning>(isDamaged ? ["damaged_text"] : []);
  const cameThroughPowerShell = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  if (!cameThroughPowerShell) return { payload: parseObject(text), warnings: [...warnings] };

  const reversed = reverseWindows1252(text);
  if (reversed !== null) warnings.add("encoding_repaired");
  try {
    return { payload: parseObject(reversed ?? text), warnings: [...warnings] };
  } catch {
    const payload = parseObject(restoreClosingQuotes(reversed ?? text));
    return { payload, warnings: [...warnings.add("damaged_text")] };
  }
}

/** Reads UTF-8, or UTF-16 by its mark, without any leading marks. */
export function decodeText(bytes: Uint8Array): { text: string; isDamaged: boolean } {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  const read = (fatal: boolean): string =>
    new TextDecoder(encoding, { fatal, ignoreBOM: true }).decode(bytes).replace(LEADING_MARKS, "");
  try {
    return { text: read(true), isDamaged: false };
  } catch {
    return { text: read(false), isDamaged: true };
  }
}

export function parseObject(text: string, limits: ShapeLimits = BODY_SHAPE): JsonObject {
  if (text.trim() === "") throw new Problem("invalid_json", "The body is empty. Send one JSON object.");
  checkShape(text, limits);
  const value = parseJson(text);
  if (!isJsonObject(value)) throw new Problem("invalid_json", "The JSON is not an object. Send one JSON object.");
  return Object.values(value).some(isRounded) ? JSON.parse(text, keepDigits) : value;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message can quote the text, secrets included.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const where = position ? ` at character ${position} of ${text.length}` : "";
    throw new Problem("invalid_json", `The JSON is broken${where}. Send one whole JSON object, unchanged.`);
  }
}

function isRounded(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** Two long numeric ids can round to one number, which would pair different turns. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return isRounded(value) ? (context?.source ?? value) : value;
}

/**
 * Refuses JSON that nests too deep or holds too many values. It runs before parsing, since
 * megabytes of brackets or commas would be millions of arrays or fields.
 */
export function checkShape(text: string, { levels: maxLevels, values: maxValues }: ShapeLimits = BODY_SHAPE): void {
  let [level, values] = [0, 0];
  let isInString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (isInString) {
      if (character === "\\") index++;
      else if (character === '"') isInString = false;
    } else if (character === '"') isInString = true;
    else if (character === "]" || character === "}") level--;
    else if (character === "," || character === "[" || character === "{") {
      if (character !== "," && ++level > maxLevels) {
        throw new Problem("too_deep", `The JSON nests more than ${maxLevels} levels deep. Flatten or drop that field.`);
      }
      if (++values > maxValues) {
        throw new Problem(
          "too_large",
          `The JSON has more than ${maxValues} fields and list items. Send less at a time.`,
        );
      }
    }
  }
}
