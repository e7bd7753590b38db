import type { AgentName } from "../../schema/agents/index.ts";
import type { JsonObject } from "../../schema/decode.ts";
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";

/** What a reader must know that the records do not say. */
export type Source = {
  /** The conversation that the file's path names: for a subagent's file, its parent's. */
  conversationId: string;
  /** The id in the file's own name. */
  fileId: string;
  isSubagent: boolean;
  /** For agents whose records name no folder. */
  cwd: string | null;
  /** Records are missing between the file's first and the rest. */
  isPartial: boolean;
  /** The agent has stopped writing, so the last turn is over even if no record says so. */
  isOver: boolean;
};

/** What a reader learns about the file itself. It fills this in as it goes. */
export type Findings = { agentVersion: string | null; unknownRecords: number };

export type Reader = (records: Iterable<JsonObject>, source: Source, findings: Findings) => Iterable<TranscriptTurn>;

/** All that turnlog knows about one agent's transcripts. */
export type TranscriptFormat = {
  agent: AgentName;
  /** The agent's own folders: the usual ones, and the one that its variable names. */
  folders: (userHome: string, env: NodeJS.ProcessEnv) => (string | undefined)[];
  /** The folders within one of those that hold transcripts. */
  roots: readonly string[];
  /** Matches the folders below a root that are worth entering. Paths below a root are spelled with "/". */
  subfolders: RegExp;
  /** Matches a transcript's path below a root. The group `id` is its conversation, and `parent` a subagent's. */
  paths: RegExp;
  /** The folders in which the agent may have worked, given the folder that is directly below the root. */
  workspaces?: (projectFolder: string) => string[];
  /** Where a conversation's subagents have their files, given its own file's path and its id. */
  subagentFolder?: (path: string, conversationId: string) => string;
  /** Whether something beside the file says that the agent has stopped writing it. */
  isOver?: (path: string) => boolean;
  /** The file's first record describes the conversation, so a reader needs it even for the last turn. */
  hasHeader?: true;
  /**
   * Saves parsing a line: null if it cannot matter, a smaller record that reads the same,
   * or undefined to have it parsed.
   */
  skim?: (line: Buffer) => JsonObject | null | undefined;
  read: Reader;
};
