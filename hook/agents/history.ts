// An agent's history is what it keeps of its conversations, in files or in a database. It is divided into sources, each
// of which is one conversation's own record or one of its subagents'. The sync sees nothing else of it.
//
// A history picks out prompts, messages, paths, counts and fingerprints, and nothing else leaves it. It reads only the
// agent's own folders, whatever path an event names. It is synchronous, and reports a bad source instead of throwing.
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import type { WrittenCode } from "./kit/written-code.ts";

export type History = {
  /**
   * Raise it when a source would now be read differently. A back-fill then reads all again, and the server prefers
   * that.
   */
  version: number;
  /** Every source, the oldest first. */
  list(places: Places): Listing;
  /** For an agent that keeps its history outside its own folder: where. */
  folders?(places: Places): string[];
  /**
   * One conversation's sources, given the paths that its events named. "missing" is a named one that may yet appear.
   */
  locate(places: Places, conversationId: string, paths: readonly string[]): Source[] | "missing";
  /** From the cursor of one of its turns, or from the start if there is none or the source has been rewritten. */
  read(source: Source, cursor: Cursor | null, now: number): Reading;
};

/**
 * Where to look for a user's history. `registered` are the folders of the files in which turnlog's hooks were set up.
 */
export type Places = { home: string; env: NodeJS.ProcessEnv; registered: readonly string[] };

export type Source = {
  /** A file's real path, or a database's with the row's key after it. */
  name: string;
  /** For a subagent, its parent's. */
  conversationId: string;
  isSubagent: boolean;
  /** It changes whenever the content does. */
  stamp: string;
  bytes: number;
  createdAt: number;
  modifiedAt: number;
};

/** What cannot be read. `cause` continues a sentence that begins with the path, as in "is a link". */
export type LeftOut = { path: string; cause: string };

export type Listing = { sources: Source[]; leftOut: LeftOut[] };

/** JSON that only its history understands. It is saved, so it holds no text of the conversation. */
export type Cursor = object;

/** A turn, with what only the laptop needs to know of it. */
export type HistoryTurn = Omit<TranscriptTurn, "reader_version"> & {
  /** Reading from here gives this turn and all later ones. Null where that cannot be done. */
  cursor: Cursor | null;
  /** Its last act so far is a message, which is its answer if nothing follows. */
  endsInMessage: boolean;
  /** Every folder in which it may have worked. With none, any exclusion might cover it. */
  folders: string[];
  /** For a turn that can be copied under another id: digests that a copy shares with it. */
  contentKeys: string[];
  written: WrittenCode;
};

export type Reading = {
  turns: HistoryTurn[];
  /** "not_understood" is a source that gave no turn, although it has model calls or records of an unknown shape. */
  problem: "missing" | "unreadable" | "not_understood" | null;
  agentVersion: string | null;
  /** What was passed over, as in `LeftOut`. */
  omissions: string[];
  /** For an agent that records its cost for the conversation, and not for each call. The oldest is first. */
  costs?: AgentCost[];
  /** A file's last write as it was read, which can be long after it was listed. */
  modifiedAt?: number;
};

/**
 * The agent's own figure for what a conversation and its subagents used of one model, from the figure before until
 * `at`.
 */
export type AgentCost = { at: number; model: string; dollars: number; tokens: number };

/** A source that nobody has written for this long has no turn in progress. */
export const IDLE_MS = 60 * 60_000;
