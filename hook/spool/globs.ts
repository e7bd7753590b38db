import { asList } from "../agents/kit/values.ts";
import { asJsonFile, readJson, removeFile, replaceFile } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

export function readGlobs(spool: Spool): string[] {
  return asList(readJson(spool.globs)).filter((glob) => typeof glob === "string");
}

export function writeGlobs(spool: Spool, globs: readonly string[]): void {
  if (globs.length > 0) replaceFile(spool.globs, asJsonFile(globs));
  else removeFile(spool.globs);
}
