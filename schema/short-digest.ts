import { Buffer } from "node:buffer";

/**
 * A short, stable name for a text (64-bit FNV-1a). Loading node:crypto would cost a hook more than its work does.
 * It works in four 16-bit parts, since a hook ends before V8 optimizes it, and until then larger numbers are allocated.
 */
export function shortDigest(text: string): string {
  const bytes = Buffer.from(text);
  let [first, second, third, fourth] = [0x2325, 0x8422, 0x9ce4, 0xcbf2];
  for (let index = 0, { length } = bytes; index < length; index++) {
    const mixed = first ^ (bytes[index] as number);
    const low = mixed * 0x1b3;
    const middle = second * 0x1b3 + (low >> 16);
    const high = third * 0x1b3 + (mixed << 8) + (middle >> 16);
    fourth = (fourth * 0x1b3 + (second << 8) + (high >> 16)) & 0xffff;
    third = high & 0xffff;
    second = middle & 0xffff;
    first = low & 0xffff;
  }
  return [fourth, third, second, first].map((part) => part.toString(16).padStart(4, "0")).join("");
}
