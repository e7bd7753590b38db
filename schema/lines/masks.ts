import { shortDigest } from "../short-digest.ts";

/** A server that has redaction patterns gives their stamp with each event's answer, so that a laptop notices when they change. */
export const MASKS_HEADER = "turnlog-masks";

/** Empty where there are none. */
export function stampOfMasks(masks: readonly string[]): string {
  return masks.length === 0 ? "" : shortDigest(JSON.stringify(masks));
}
