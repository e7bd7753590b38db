// What a laptop learns of a turn from its transcript and from git. Live, it is an event of turnlog's own. A back-fill
// sends a list of the same to `POST /v1/backfill`. It only fills what the hooks' events lack, and can be repeated.
import type { AgentName } from "./agents/index.ts";
import type { FileRuns } from "./lines/runs.ts";
import type { TranscriptTurn } from "./transcript-turn.ts";

export const TURN_DETAILS_EVENT = "turnlogTurnDetails";

export const TRANSCRIPT_PROBLEMS = ["missing", "unreadable", "not_understood"] as const;

export type TurnDetails = {
  hook_event_name: typeof TURN_DETAILS_EVENT;
  agent: AgentName;
  /**
   * The id that the turn's hook events have, where the laptop knows of any. Otherwise it is the transcript's own, and in
   * a back-fill the server looks for an exchange of the hooks that is the same turn.
   */
  generation_id: string;
  conversation_id: string | null;
  /** Who, when the agent's own payloads say. */
  user_email: string | null;
  workspace_roots: string[];
  /** Null when no transcript was read. Its times are by the laptop's clock, and `tool_calls` is empty without `--tools`. */
  transcript: TranscriptTurn | null;
  /** Of the root that was edited, or else the first. Null outside a repository. */
  checkout: Checkout | null;
  /** Left out if it edited no file that may have any. */
  fingerprints?: Fingerprints;
  /** In a back-fill: the turn may have run during a pause, so it only adds to an exchange that hooks made of it. */
  fills_only?: true;
  /** For an agent whose hooks send no text: one of them ran during this turn, so the sender is its author. */
  hook_ran?: true;
  /** Why a transcript that should have had the turn did not give it. */
  problem: { cause: (typeof TRANSCRIPT_PROBLEMS)[number]; agent_version: string | null } | null;
};

/** Of the lines that the turn added. `masks` is the stamp of the operator's patterns that the laptop knew. */
export type Fingerprints = { source: "hooks" | "transcript"; masks: string; files: FileRuns[] };

/** `branch` and `head` are as of the turn's end. A back-fill does not know them, and the transcript's `branch` counts. */
export type Checkout = {
  /** The top of the checkout, in the spelling of the edited paths. */
  root: string | null;
  project: string;
  repo: string | null;
  branch: string | null;
  head: string | null;
};
