import { join } from "node:path";
import type { History } from "../history.ts";
import { fileHistory } from "../kit/file-history.ts";
import { files } from "./files.ts";
import { type Memory, SessionReader } from "./reader.ts";

const sessions: History = fileHistory<Memory>({
  version: 1,
  files,

  memory: { version: null, createdAt: null, cwd: null, branch: null, model: null, hasUsageRecords: false },
  reader: (scan) => new SessionReader(scan),
});

export const history: History = {
  ...sessions,
  // Only a stop's payload has the file's path, so the path is made from the conversation's id.
  locate: (places, conversationId) =>
    sessions.locate(
      places,
      conversationId,
      files.roots(places).map((root) => join(root, conversationId, "events.jsonl")),
    ),
};
