import type { JsonObject } from "../../../schema/decode.ts";
import type { TurnBuilder } from "./turn-builder.ts";
import { asObject, asText } from "./values.ts";

/**
 * Notes the pasted media among a prompt's parts, in the format of Google's API. A file that the prompt mentions comes
 * as such a part too, so call this only for a prompt that mentions none.
 */
export function attachInlineData(turn: TurnBuilder, parts: readonly JsonObject[]): void {
  for (const { inlineData } of parts) {
    if (inlineData) turn.attach(asText(asObject(inlineData).mimeType).startsWith("image/") ? "image" : "file", null);
  }
}
