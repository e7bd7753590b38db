import { asJsonFile, readIfPossible, removeFile, replaceFile } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

export function readGlobs(spool: Spool): string[] {
  try {
    return JSON.parse(String(readIfPossible(spool.globs))).filter((glob: unknown) => typeof glob === "string");
  } catch {
    return [];
  }
}

export function writeGlobs(spool: Spool, globs: readonly string[]): void {
  if (globs.length > 0) replaceFile(spool.globs, asJsonFile(globs));
  else removeFile(spool.globs);
}
