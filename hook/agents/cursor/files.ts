import { join } from "node:path";
import type { AgentFolder } from "../agent.ts";
import type { TranscriptFiles } from "../kit/transcript-files.ts";
import { foldersOf } from "../places.ts";

export const folder: AgentFolder = { path: ".cursor" };

/** A chat without a workspace has no project's folder above `agent-transcripts`. */
export const files: TranscriptFiles = {
  roots: (places) => foldersOf(folder, places).map((own) => join(own, "projects")),
  subfolders: /^[^/]+$|^([^/]+\/)?agent-transcripts(\/[^/]+(\/subagents)?)?$/,
  paths: /^(?:[^/]+\/)?agent-transcripts\/(?:(?<parent>[^/]+)\/subagents\/|[^/]+\/)?(?<id>[^/]+)\.(?:jsonl|txt)$/,
};
