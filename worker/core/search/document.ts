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

/** An exchange's texts and their identifiers' parts, as they are indexed. The room is shared so that short texts stay whole. */
export function indexedTexts({
  prompt,
  response,
  commentary,
}: Pick<Exchange, "prompt" | "response" | "commentary">): string[] {
  const folded = [prompt, response, commentary].flatMap((text) => (text === null ? [] : fold(text)));
  let room = TEXTS_BYTES;
  const fitted = folded
    .toSorted((a, b) => a.length - b.length)
    .map((text, index) => {
      const head = headBytes(text, Math.floor(room / (folded.length - index)));
      room -= utf8Bytes(head);
      return head;
    });
  return [...fitted, headBytes(identifierParts(folded.join(" ")), PARTS_BYTES)];
}
