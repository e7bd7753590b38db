import { isAbsolute, join } from "node:path";
import type { AgentFolder } from "../agent.ts";
import type { History, Places } from "../history.ts";
import { fileHistory } from "../kit/file-history.ts";
import { readAgentConfig } from "../kit/read-config.ts";
import { asText } from "../kit/values.ts";
import { foldersOf } from "../places.ts";
import { type Memory, SessionReader } from "./reader.ts";

export const folder: AgentFolder = { path: ".pi/agent", variable: "PI_CODING_AGENT_DIR", hasHooksInSubfolder: true };

/** A relative `sessionDir` lies in each workspace, and is not looked for. */
function roots(places: Places): string[] {
  const own = foldersOf(folder, places);
  const chosen = own.map((each) => readAgentConfig(join(each, "settings.json")).sessionDir);
  const moved = [places.env.PI_CODING_AGENT_SESSION_DIR, ...chosen].map((path) =>
    asText(path).replace(/^~(?=[\\/])/, () => places.home),
  );
  return [...own.map((each) => join(each, "sessions")), ...moved.filter((path) => isAbsolute(path))];
}

export const history: History = {
  ...fileHistory<Memory>({
    version: 1,
    files: { roots, subfolders: /^--[^/]*--$/, paths: /^(?:[^/]+\/)?[^/_]+_(?<id>[^/]+)\.jsonl$/ },

    memory: { cwd: null, forkedAt: null },
    reader: (scan) => new SessionReader(scan),
  }),
  folders: roots,
};
