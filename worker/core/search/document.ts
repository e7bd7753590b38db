import type { Exchange } from "../../../schema/api/exchange.ts";
import { nameDigest } from "../text/digest.ts";
import { headBytes, utf8Bytes } from "../text/measure.ts";
import { fold, identifierParts } from "./fold.ts";

/** The filters that match one value exactly. */
export const FACETS = ["status", "agent", "user", "model", "project", "conversation_id", "generation_id"] as const;
export type Facets = Partial<Record<(typeof FACETS)[number], string | null | undefined>>;

/** Folding can make a text longer, and D1 takes no row above 2,000,000 bytes. */
const TEXTS_BYTES = 1_700_000;
const PARTS_BYTES = 250_000;

/** Folding removes `§`, so no text or query can pose as one of these terms. */
export function facetTerms(facets: Facets): string[] {
  return FACETS.flatMap((name) =>
    facets[name] == null ? [] : `§${nameDigest(`${name}=${facets[name]}`).slice(0, 16)}`,
  );
}

/** An exchange's prompt, response and identifier parts, as they are indexed. */
export function indexedTexts(exchange: Pick<Exchange, "prompt" | "response">): [string, string, string] {
  const [prompt, response] = [fold(exchange.prompt ?? ""), fold(exchange.response ?? "")];
  const roomBeside = (other: string): number => Math.max(TEXTS_BYTES / 2, TEXTS_BYTES - utf8Bytes(other));
  return [
    headBytes(prompt, roomBeside(response)),
    headBytes(response, roomBeside(prompt)),
    headBytes(identifierParts(`${prompt} ${response}`), PARTS_BYTES),
  ];
}
