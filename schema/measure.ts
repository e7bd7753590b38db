import { Buffer } from "node:buffer";

export function utf8Bytes(text: string): number {
  return Buffer.byteLength(text);
}

export function jsonBytes(value: unknown): number {
  return utf8Bytes(JSON.stringify(value));
}

/** The longest head of `text` that fits, cut between characters. */
export function headBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}

/** At most `length` UTF-16 units, never half of a pair. */
export function headCharacters(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** A slice whose ends move back to the start of a pair that they would cut, so that slices end to end lose nothing. */
export function sliceCharacters(text: string, start: number, end: number): string {
  return text.slice(headCharacters(text, start).length, headCharacters(text, end).length);
}

/** The first items whose sizes fit together. */
export function headItems<Item>(items: readonly Item[], maxSize: number, sizeOf: (item: Item) => number): Item[] {
  let total = 0;
  const end = items.findIndex((item) => {
    total += sizeOf(item);
    return total > maxSize;
  });
  return items.slice(0, end === -1 ? undefined : end);
}

/** The same, but with the first item even if it is too large, so that paging always gets ahead. */
export function headItemsOrOne<Item>(items: readonly Item[], maxSize: number, sizeOf: (item: Item) => number): Item[] {
  return items.slice(0, Math.max(1, headItems(items, maxSize, sizeOf).length));
}

/** By code unit, so that every runtime and locale agrees. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
