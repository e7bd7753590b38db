import { join } from "node:path";
import { listFolder } from "../../system/disk/files.ts";
import type { AgentFolder } from "../agent.ts";
import type { TranscriptFiles } from "../kit/transcript-files.ts";
import { applicationData, foldersOf } from "../places.ts";

export const folder: AgentFolder = { path: ".claude", variable: "CLAUDE_CONFIG_DIR" };

/** The desktop app gives each of its sessions a folder like the user's own, three levels below this one. */
export const DESKTOP_SESSIONS = "local-agent-mode-sessions";

export const files: TranscriptFiles = {
  roots(places) {
    const desktop = join(applicationData(places), "Claude", DESKTOP_SESSIONS);
    return [
      ...foldersOf(folder, places),
      join(places.home, ".config/claude"),
      ...subfolders(join(places.home, "Library/Developer/Xcode/CodingAssistant")),
      ...subfolders(desktop)
        .flatMap(subfolders)
        .flatMap(subfolders)
        .map((session) => join(session, folder.path)),
    ].map((own) => join(own, "projects"));
  },
  subfolders: /^[^/]+(\/[^/]+(\/subagents(\/.*)?)?)?$/,
  // Some versions gave their helper queries subagent files, which repeat the parent's records.
  paths:
    /^[^/]+\/(?:(?<id>[^/]+)|(?<parent>[^/]+)\/subagents\/(?:.+\/)?agent-(?!a(?:compact|prompt_suggestion|side_question)-)[^/]+)\.jsonl$/,
};

function subfolders(parent: string): string[] {
  return listFolder(parent).flatMap((entry) => (entry.isDirectory() ? join(parent, entry.name) : []));
}
