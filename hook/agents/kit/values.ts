// No transcript format is documented, so any field may hold anything. These give a value of the wanted type, or an
// empty one.
import { isJsonObject, type JsonObject } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";

const NOTHING: JsonObject = Object.freeze({});

export function asObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : NOTHING;
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** An id or a name. */
export function asLabel(value: unknown): string | null {
  return typeof value === "string" && value !== "" && value.length <= LIMITS.idCharacters ? value : null;
}

export function asCount(value: unknown): number {
  return typeof value === "number" && value > 0 && value < 1e12 ? Math.floor(value) : 0;
}

export function asDollars(value: unknown): number | null {
  return typeof value === "number" && value > 0 && value < 1e6 ? value : null;
}

/** Milliseconds, from an ISO time. */
export function asTime(value: unknown): number | null {
  return (typeof value === "string" && Date.parse(value)) || null;
}

/** A time that is given in milliseconds. */
export function asEpochMs(value: unknown): number | null {
  return typeof value === "number" && value > 0 && value < 1e14 ? value : null;
}

/** A message's content as a list of parts. Plain strings become text parts. */
export function asParts(content: unknown): JsonObject[] {
  const parts = Array.isArray(content) ? content : [content];
  return parts.map((part) => (typeof part === "string" ? { type: "text", text: part } : part)).filter(isJsonObject);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What stands between the first `<tag>` and the last `</tag>`. */
export function insideTag(text: string, tag: string): string | null {
  const start = text.indexOf(`<${tag}>`);
  const end = text.lastIndexOf(`</${tag}>`);
  return start >= 0 && end > start ? text.slice(start + tag.length + 2, end) : null;
}
