// workerd takes a missing or empty file for a new object, so a store that has lost one would seem healthy and show
// nothing. So before a start, the volumes that the directory lists are compared with the volumes' files.
import { statSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { UNWRITTEN_PREFIX } from "../../../schema/store-files.ts";
import { filesIn, hasTable, withDatabase } from "./sqlite-files.ts";

const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;

/** `folderOf` gives the folder that has a class's objects. No file is changed, so a copy can still be put back. */
export function assertNoFileLost(folderOf: (className: string) => string): void {
  const cause = findLoss(folderOf);
  if (cause === null) return;
  const data = dirname(dirname(folderOf("Volume")));
  throw new Error(
    `The store is damaged: ${cause}. Put back a copy of ${data}, or move that folder away and import a backup.`,
  );
}

function findLoss(folderOf: (className: string) => string): string | null {
  const parts = { Directory: "the directory's", Registry: "the tokens' and people's" };
  for (const [className, whose] of Object.entries(parts)) {
    const emptied = filesIn(folderOf(className)).find(isEmptied);
    if (emptied) return `${whose} file ${emptied} is empty`;
  }
  const volumeFiles = filesIn(folderOf("Volume"));
  /** The file that is being read, for the messages below. */
  let path = "";
  const readAll = <Value>(paths: string[], read: (database: DatabaseSync) => Value): Value[] =>
    paths.map((each) => {
      path = each;
      return withDatabase(path, read, { readOnly: true });
    });
  try {
    const [directory = null] = readAll(filesIn(folderOf("Directory")), readDirectory);
    // Opening an empty file would discard its write-ahead log, which may be all that is left of it.
    const volumes = readAll(
      volumeFiles.filter((file) => !isEmptied(file)),
      (database) => hasTable(database, "exchanges"),
    ).filter(Boolean).length;
    if (directory === null)
      return volumes > 0 ? `the directory's file in ${folderOf("Directory")} is missing or emptied` : null;
    if (volumes >= directory.writtenVolumes) return null;
    const emptied = volumeFiles.find(isEmptied);
    if (emptied) return `the volume's file ${emptied} is empty`;
    const lost = `${directory.writtenVolumes - volumes} of the ${directory.writtenVolumes}`;
    return `${lost} volumes' files in ${folderOf("Volume")} are missing or emptied`;
  } catch (error) {
    if ([SQLITE_CORRUPT, SQLITE_NOTADB].includes(Object(error).errcode)) return `${path} is not a whole database`;
    // A full disk, for one, is no sign of a loss.
    console.error(`Could not check ${path}: ${(error as Error).message}`);
    return null;
  }
}

function isEmptied(path: string): boolean {
  return statSync(path).size === 0;
}

/** Null if it has never listed a volume. */
function readDirectory(database: DatabaseSync): { writtenVolumes: number } | null {
  if (!hasTable(database, "volumes")) return null;
  if (!database.prepare("SELECT 1 FROM sqlite_sequence WHERE name = 'volumes'").get()) return null;
  const written = database.prepare("SELECT 1 FROM volumes WHERE (? || number) NOT IN (SELECT key FROM _cf_KV)");
  return { writtenVolumes: written.all(UNWRITTEN_PREFIX).length };
}
