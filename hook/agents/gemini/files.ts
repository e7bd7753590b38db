import { join } from "node:path";
import type { AgentFolder } from "../agent.ts";
import type { TranscriptFiles } from "../kit/transcript-files.ts";
import { foldersOf } from "../places.ts";

export const folder: AgentFolder = { path: ".gemini", homeVariable: "GEMINI_CLI_HOME" };

export const files: TranscriptFiles = {
  roots: (places) => foldersOf(folder, places).map((own) => join(own, "tmp")),
  subfolders: /^[^/]+(\/chats(\/[^/]+)?)?$/,
  paths: /^[^/]+\/chats\/(?:(?<parent>[^/]+)\/)?(?<id>[^/]+)\.jsonl?$/,
};
