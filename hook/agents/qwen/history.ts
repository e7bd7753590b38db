import type { History } from "../history.ts";
import { fileHistory } from "../kit/file-history.ts";
import { files } from "./files.ts";
import { ChatReader, subagentFolder } from "./reader.ts";

export const history: History = fileHistory({
  version: 1,
  files,
  subagentFolders: (path, conversationId) => [subagentFolder(path, conversationId)],
  memory: {},
  reader: (scan) => new ChatReader(scan),
});
