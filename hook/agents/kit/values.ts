// No transcript format is documented, so any field may hold anything. These give a value of the wanted type, or an empty one.
import { isJsonObject, type JsonObject } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";

const NOTHING: JsonObject = Object.freeze({});
const LATEST_IDS = 100;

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

/** Tells a record that an agent wrote again from a new one, by the end of its id. */
export class SeenIds {
  readonly #all: Set<string>;
  #latest: string[];

  /** `latest` is from an earlier reading, which this one goes on from. */
  constructor(latest: string) {
    this.#latest = latest.split(" ");
    this.#all = new Set(this.#latest);
  }

  /** Remembers the id, and says whether it was there already. */
  isRepeat(id: string | null): boolean {
    const end = id?.slice(-16);
    if (end === undefined) return false;
    if (this.#all.has(end)) return true;
    this.#all.add(end);
    this.#latest.push(end);
    return false;
  }

  /** For a cursor: the ids just before the last, which is that of the cursor's own record. Agents repeat recent ones. */
  get latest(): string {
    this.#latest = this.#latest.slice(-LATEST_IDS);
    return this.#latest.slice(0, -1).join(" ");
  }
}
