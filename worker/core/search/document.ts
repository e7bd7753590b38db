import type { Exchange } from "../../../schema/api/exchange.ts";
import { headBytes, utf8Bytes } from "../../../schema/measure.ts";
import { BREAK, fold, identifierParts } from "../../../schema/search/fold.ts";
import { isPlaceholderText } from "../merge/placeholder.ts";
import { facetTerms, indexedFacets } from "./facets.ts";
import { indexedPaths } from "./paths.ts";

/** Folding can make a text longer, and SQLite in an object takes no string above 2,000,000 bytes. */
const TEXTS_BYTES = 1_700_000;
const PARTS_BYTES = 250_000;

/** An exchange, with what its subagents were asked and reported where that is kept only in notes. */
export type Searchable = Exchange & { delegated?: string | null };

/** All that is indexed of an exchange. It is one column, since each further one costs two bytes for every word in it. */
export function documentOf(exchange: Searchable): string {
  const models = modelsOf(exchange).flatMap((model) => facetTerms({ model }));
  return [...indexedTexts(exchange), [...indexedFacets(exchange), ...models].join(" ")].join(` ${BREAK} `);
}

/** The filter `model` also finds an exchange by the other models that it called. */
export function modelsOf({ model, usage_by_model }: Exchange): string[] {
  return [...new Set(usage_by_model.flatMap((part) => (part.model === model ? [] : (part.model ?? []))))];
}

/** An exchange's texts, its paths, and their identifiers' parts. The room is shared so that the short ones stay whole. */
export function indexedTexts(exchange: Searchable): string[] {
  // A placeholder is turnlog's own wording, which nobody looks for.
  const prompt = isPlaceholderText(exchange.prompt) ? null : exchange.prompt;
  const texts = [prompt, exchange.response, exchange.commentary, exchange.delegated].map((text) => fold(text ?? ""));
  const folded = [...texts, indexedPaths(exchange)].filter((text) => text !== "");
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
