import { dirname, join } from "node:path";
import type { History } from "../history.ts";
import { fileHistory } from "../kit/file-history.ts";
import { readHead } from "../kit/open-file.ts";
import { files } from "./files.ts";
import { ChatReader, type Memory } from "./reader.ts";

export const history: History = fileHistory<Memory>({
  version: 2,
  files,
  // A file's name has only the start of its conversation's id.
  identify({ path, id, parent }) {
    if (parent) return {};
    const header = readHead(path, 1024);
    const [, conversationId = id] = /"sessionId":\s*"([^"\\]{1,256})"/.exec(header) ?? [];
    return { conversationId, isSubagent: /"kind":\s*"subagent"/.test(header) };
  },
  subagentFolders: (path, conversationId) => [join(dirname(path), conversationId)],
  memory: { seen: "" },
  reader: (scan) => new ChatReader(scan),
});
