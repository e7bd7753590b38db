import { basename, dirname, join } from "node:path";
import type { History } from "../history.ts";
import { type FileSource, fileHistory } from "../kit/file-history.ts";
import { type Memory, NO_MEMORY } from "./chat.ts";
import { isInDatabase, listChats, readChat } from "./database.ts";
import { files } from "./files.ts";
import { TranscriptReader } from "./reader.ts";

const transcripts: History = fileHistory<Memory>({
  version: 2,
  files,
  subagentFolders: (path) => [join(dirname(path), "subagents")],
  findObstacle: (path) =>
    path.endsWith(".txt") ? "is plain text, in which thoughts cannot be told from answers" : null,
  memory: NO_MEMORY,
  reader: (scan) => new TranscriptReader(scan),
});

/** A chat that has a transcript is read from that, and any other from the database. */
export const history: History = {
  ...transcripts,
  list(places) {
    const [inFiles, inDatabase] = [transcripts.list(places), listChats(places)];
    const ids = ({ sources }: typeof inFiles): Set<string> =>
      new Set(sources.map((each) => (each as FileSource).fileId));
    const [fileIds, databaseIds] = [ids(inFiles), ids(inDatabase)];
    return {
      sources: [...inDatabase.sources.filter((each) => !fileIds.has((each as FileSource).fileId)), ...inFiles.sources],
      leftOut: [
        ...inFiles.leftOut.filter(({ path }) => !databaseIds.has(basename(path, ".txt"))),
        ...inDatabase.leftOut,
      ],
    };
  },
  read: (source, cursor, now) => (isInDatabase(source) ? readChat(source, now) : transcripts.read(source, cursor, now)),
};
