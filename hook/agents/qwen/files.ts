import { join } from "node:path";
import type { AgentFolder } from "../agent.ts";
import type { TranscriptFiles } from "../kit/transcript-files.ts";
import { foldersOf } from "../places.ts";

export const folder: AgentFolder = { path: ".qwen", variable: "QWEN_HOME" };

export const files: TranscriptFiles = {
  roots: (places) =>
    [places.env.QWEN_RUNTIME_DIR || [], foldersOf(folder, places)].flat().map((own) => join(own, "projects")),
  subfolders: /^[^/]+(\/chats(\/archive)?|\/subagents(\/[^/]+)?)?$/,
  paths: /^[^/]+\/(?:chats\/(?:archive\/)?|subagents\/(?<parent>[^/]+)\/)(?<id>[^/]+)\.jsonl$/,
};
