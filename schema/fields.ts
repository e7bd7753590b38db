import { isJsonObject, type JsonObject } from "./decode.ts";

/** One spelling for `generation_id`, `generationId` and `Generation-ID`. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[\s_.-]/g, "");
}

/** Reads a payload's fields by alias, whatever their case and separators. A dot in an alias steps into an object. */
export class Fields {
  readonly #values = new Map<string, unknown[]>();

  constructor(payload: JsonObject) {
    for (const [name, value] of Object.entries(payload)) {
      const spellings = this.#values.get(plainName(name));
      if (spellings) spellings.push(value);
      else this.#values.set(plainName(name), [value]);
    }
  }

  /** Every value under these aliases, in their order. */
  all(aliases: readonly string[]): unknown[] {
    return aliases.flatMap((alias) => {
      const [name = "", ...path] = alias.split(".");
      const values = this.#values.get(plainName(name)) ?? [];
      if (path.length === 0) return values;
      return values.filter(isJsonObject).flatMap((inner) => new Fields(inner).all([path.join(".")]));
    });
  }

  has(aliases: readonly string[]): boolean {
    return this.all(aliases).length > 0;
  }

  /** The first string that is more than white space, exactly as sent. */
  text(aliases: readonly string[]): string | null {
    return this.all(aliases).find(hasText) ?? null;
  }

  /** The first non-empty string or number, trimmed. */
  label(aliases: readonly string[]): string | null {
    const value = this.all(aliases).find((candidate) => hasText(candidate) || typeof candidate === "number");
    return value === undefined ? null : String(value).trim();
  }

  /** The first number that is not negative. Shell scripts quote their numbers, so digits in a string count. */
  amount(aliases: readonly string[]): number | null {
    const numbers = this.all(aliases).map((value) => (hasText(value) ? Number(value) : value));
    return numbers.find((value): value is number => typeof value === "number" && value >= 0 && value < 1e12) ?? null;
  }

  count(aliases: readonly string[]): number | null {
    const amount = this.amount(aliases);
    return Number.isInteger(amount) ? amount : null;
  }

  /** The first non-empty list of strings. A lone string is a list of one. */
  texts(aliases: readonly string[]): string[] {
    const lists = this.all(aliases).map((value) => [value].flat().filter(hasText));
    return lists.find((list) => list.length > 0) ?? [];
  }
}

function hasText(value: unknown): value is string {
  return typeof value === "string" && /\S/.test(value);
}
