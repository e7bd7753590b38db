import { dirname, join } from "node:path";
import type { History } from "../history.ts";
import { fileHistory } from "../kit/file-history.ts";
import { loadZstd, readHead } from "../kit/open-file.ts";
import { files } from "./files.ts";
import { type Memory, RolloutReader } from "./reader.ts";

const IGNORED =
  /^\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:compacted"|world_state"|\w+","payload":\{"type":"(?:reasoning"|agent_reasoning|ghost_snapshot"|message",(?:"id":"[^"]*",)?"role":"(?:assistant|developer)"))/;

export const history: History = fileHistory<Memory>({
  version: 2,
  files,
  // The ids come early in the header, which is long.
  identify({ path, id }) {
    const [header = ""] = readHead(path, 4096).split("\n", 1);
    const field = (name: string): string | undefined => new RegExp(`"${name}":"([^"\\\\]{1,256})"`).exec(header)?.[1];
    const thread = field("id") ?? id;
    const conversationId = field("session_id") ?? field("parent_thread_id") ?? thread;
    return { conversationId, isSubagent: conversationId !== thread };
  },
  // A file lies in the folder of the day on which it was made, by the laptop's calendar.
  subagentFolders(path) {
    const today = new Date();
    const parts = [today.getFullYear(), today.getMonth() + 1, today.getDate()];
    return [dirname(path), join(path, "../../../..", ...parts.map((part) => String(part).padStart(2, "0")))];
  },
  findObstacle: (path) =>
    path.endsWith(".zst") && !loadZstd() ? "is compressed, and needs Node 22.15 or later" : null,
  // A line that was torn may go on with another record.
  skim: (line) =>
    IGNORED.test(line.toString("latin1", 0, 200)) && !line.includes('{"timestamp":"', 1) ? null : undefined,
  memory: {
    header: null,
    replayedFrom: null,
    cwd: "",
    model: null,
    tier: null,
    sameTime: { time: 0, count: 0 },
    lastTotal: null,
  },
  reader: (scan) => new RolloutReader(scan),
});
