// The operator's redaction patterns, blurred, as the server last told them. A line that one matches gets no fingerprint.
// The server keeps no fingerprints that were made without its present patterns.
import { asJsonFile, readIfPossible, replaceFile } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

export function readMasks(spool: Spool): string[] {
  try {
    return JSON.parse(String(readIfPossible(spool.masks))).map(String);
  } catch {
    return [];
  }
}

export function saveMasks(spool: Spool, masks: readonly string[] = []): void {
  try {
    if (masks.join("\n") !== readMasks(spool).join("\n")) replaceFile(spool.masks, asJsonFile(masks));
  } catch {
    // A full disk costs the fingerprints, and must not stop the sending that frees it.
  }
}
