import type { Exchange } from "../../../schema/api/exchange.ts";
import { subjectOf } from "../erasures.ts";
import { headBytes, utf8Bytes } from "../text/measure.ts";
import { BREAK, fold, identifierParts } from "./fold.ts";

/** The filters that match one value exactly. */
export const FACETS = ["status", "agent", "user", "model", "project", "conversation_id", "generation_id"] as const;
export type Facets = Partial<Record<(typeof FACETS)[number], string | null | undefined>>;

/** Folding can make a text longer, and SQLite in an object takes no string above 2,000,000 bytes. */
const TEXTS_BYTES = 1_700_000;
const PARTS_BYTES = 250_000;

/**
 * The index has a term for each filter's value, so that any mix of words and filters is one walk of it.
 * Folding removes `§`, so no text or query can pose as one of these terms.
 */
export function facetTerms(facets: Facets): string[] {
  return FACETS.flatMap((name) => {
    const value = facets[name];
    return value == null ? [] : facetTermOf(subjectOf(name, value));
  });
}

/** A facet's term follows from the subject of its erasure, so an erasure finds its exchanges without knowing a name. */
export function facetTermOf(subject: string): string {
  return `§${subject.slice(0, 16)}`;
}

/** All that is indexed of an exchange. It is one column, since each further one costs two bytes for every word in it. */
export function documentOf(exchange: Exchange): string {
  return [...indexedTexts(exchange), facetTerms(exchange).join(" ")].join(` ${BREAK} `);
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
