import { join } from "node:path";
import type { AgentFolder } from "../agent.ts";
import type { TranscriptFiles } from "../kit/transcript-files.ts";
import { foldersOf } from "../places.ts";

export const folder: AgentFolder = { path: ".codex", variable: "CODEX_HOME" };

export const files: TranscriptFiles = {
  roots: (places) =>
    [...foldersOf(folder, places), join(places.home, "Library/Developer/Xcode/CodingAssistant/codex")].flatMap(
      (own) => [join(own, "sessions"), join(own, "archived_sessions")],
    ),
  subfolders: /^/,
  paths: /(?:^|\/)rollout-(?:[\dT-]{20})?(?<id>[^/]+)\.jsonl(?:\.zst)?$/,
};
