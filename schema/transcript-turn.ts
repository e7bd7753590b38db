// A turn as an agent's transcript tells it. It never holds file contents, tool input or output, or thoughts.
import type { AgentName } from "./agents/index.ts";
import type { ORIGINS } from "./api/exchange.ts";
import type { Attachment, StopStatus, ToolCall } from "./event.ts";
import type { ModelUsage, TranscriptUsage } from "./model-usage.ts";

export type { TranscriptUsage };

/** Who gave the prompt. A `plan` is the agent's own, which the person approved. */
export type Origin = (typeof ORIGINS)[number];

export type TranscriptMessage = {
  text: string;
  /** The agent stopped after this message, so it is a response. Any other is commentary. */
  ends_stop: boolean;
  /** An index into the turn's `iterations`. */
  iteration: number;
};

/** The work up to one stop. A turn has several when a stop hook sends the agent back to work. */
export type TranscriptIteration = {
  usage: TranscriptUsage | null;
  usage_by_model: ModelUsage[];
  files_edited: string[];
  ended_at: string | null;
};

export type TranscriptTurn = {
  agent: AgentName;
  agent_version: string | null;
  /** It rises whenever turnlog learns to read this agent's history better. */
  reader_version: number;
  generation_id: string;
  /** True when the agent's hooks give the turn this id. Otherwise it is derived from the transcript, and stable. */
  hooks_know_id: boolean;
  /** A subagent's turn has its parent's. */
  conversation_id: string;
  /** The turn was read from a fork's copy, where `conversation_id` may be the fork's. */
  copied: boolean;
  origin: Origin;
  /** For a `plan`: the conversation that made it, if that is known. */
  planned_in: string | null;
  /** All that was typed, in order: also corrections, answers to questions, and messages in mid-turn. */
  prompts: string[];
  attachments: Attachment[];
  messages: TranscriptMessage[];
  /** The earliest messages were left out, because the turn said more than a reader holds. */
  messages_dropped: boolean;
  iterations: TranscriptIteration[];
  /** The model of the last call. */
  model: string | null;
  /** Every model call of the turn, once. A subagent's calls are on its own turn. */
  usage: TranscriptUsage | null;
  /** The same tokens, by what their price depends on. */
  usage_by_model: ModelUsage[];
  /** The agent recorded no count, and `usage` holds only the size of the context that it sent. */
  usage_estimated: boolean;
  /** Absolute paths, sorted. */
  files_edited: string[];
  tool_calls: ToolCall[];
  /** ISO times. Cursor records no end, and a start only in some turns, to the minute. */
  started_at: string | null;
  ended_at: string | null;
  stop_status: StopStatus | null;
  /** The file shows that the turn is over. A stop hook's follow-up can still add to it. */
  finished: boolean;
  /** The folder in which the turn began, or null when it is unknown. */
  cwd: string | null;
  /** As the agent recorded them, which can be from before a checkout. */
  branch: string | null;
  repo: string | null;
};
