// The operator's redaction patterns, blurred, as the server last told them. A line that one matches gets no fingerprint.
// The server keeps no fingerprints that were made without its present patterns.
import { asList } from "../agents/kit/values.ts";
import { asJsonFile, readJson, replaceFile, tryToWrite } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

export function readMasks(spool: Spool): string[] {
  return asList(readJson(spool.masks)).map(String);
}

export function saveMasks(spool: Spool, masks: readonly string[] = []): void {
  tryToWrite(() => {
    if (masks.join("\n") !== readMasks(spool).join("\n")) replaceFile(spool.masks, asJsonFile(masks));
  });
}
