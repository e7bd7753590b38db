import type { Exchange } from "./api/exchange.ts";
import { headCharacters } from "./measure.ts";

const MOST_CHARACTERS = 100;

/** For a prompt that had attachments and no text, such as a pasted image: their kinds, as in "image, file". */
export function attachedWithoutText(exchange: Pick<Exchange, "prompt" | "attachments">): string | undefined {
  if (exchange.prompt !== null || exchange.attachments.length === 0) return undefined;
  const kinds = new Set(exchange.attachments.map(({ type }) => type || "file"));
  return headCharacters([...kinds].join(", "), MOST_CHARACTERS);
}
