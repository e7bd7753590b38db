import { join } from "node:path";
import type { History } from "../history.ts";
import { fileHistory } from "../kit/file-history.ts";
import { readHead } from "../kit/open-file.ts";
import { files } from "./files.ts";
import { SessionReader } from "./reader.ts";
import { skimClaudeCode } from "./skim.ts";
import type { Memory } from "./thread.ts";

export const history: History = fileHistory<Memory>({
  version: 2,
  files,
  // Version 2.0 kept a subagent's file beside its parent's, so only the records tell whose it is.
  identify({ id, path }) {
    const [, conversationId] = (id.startsWith("agent-") && /"sessionId":"([^"]+)"/.exec(readHead(path, 4096))) || [];
    return conversationId ? { conversationId, isSubagent: true } : {};
  },
  subagentFolders: (path) => [join(path.replace(/\.jsonl$/, ""), "subagents")],
  skim: skimClaudeCode,
  memory: { seen: "", createdAt: null, hasTurn: false, costs: {} },
  reader: (scan) => new SessionReader(scan),
});
