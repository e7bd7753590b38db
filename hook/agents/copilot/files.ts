import { join } from "node:path";
import type { AgentFolder } from "../agent.ts";
import type { TranscriptFiles } from "../kit/transcript-files.ts";
import { foldersOf } from "../places.ts";

export const folder: AgentFolder = { path: ".copilot", variable: "COPILOT_HOME", hasHooksInSubfolder: true };

/** Early versions kept a session in ID.jsonl. */
export const files: TranscriptFiles = {
  roots: (places) => foldersOf(folder, places).map((own) => join(own, "session-state")),
  subfolders: /^[^/]+$/,
  paths: /^(?<id>[^/]+?)(?:\/events)?\.jsonl$/,
};
