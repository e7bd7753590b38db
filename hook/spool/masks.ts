// The laptop's copy of the server's masks: the operator's redaction patterns, made less specific so that they give no
// secret away. A line that one matches gets no fingerprint. The server drops fingerprints made with outdated masks.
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
