// An event is one hook call. These are its normalized forms, the same for every agent.

/** From the weakest to the strongest: a turn with several stops keeps the strongest. */
export const STOP_STATUSES = ["error", "aborted", "completed"] as const;
export type StopStatus = (typeof STOP_STATUSES)[number];

export const USAGE_COUNTERS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"] as const;
export type Usage = Record<(typeof USAGE_COUNTERS)[number], number | null>;

export type Attachment = { type: string | null; file_path: string | null };
export type ToolCall = { name: string | null; duration_ms: number | null; failed: boolean };

export const LOOP_DECISION_EVENT = "turnlogLoopDecision";

/** What a laptop's loop rule spools when it decides at a stop. It has these fields whatever the agent. */
export type LoopDecisionPayload = {
  hook_event_name: typeof LOOP_DECISION_EVENT;
  conversation_id: string;
  /** The turn whose stop was decided on. */
  generation_id: string;
  workspace_roots: string[];
  user_email: string | null;
  rule: "until" | "learn" | "review";
  /** `follow_up` asked for another turn, `end` finished the rule, and `hold` did neither. */
  action: "follow_up" | "end" | "hold";
  /** A stable snake_case code, such as `promise_made`. */
  reason: string;
  /** The reason as a sentence. It never quotes a prompt or a response. */
  detail: string;
};

/** What any event may say about its surroundings. */
export type EventContext = {
  agent: string;
  conversationId: string | null;
  model: string | null;
  agentVersion: string | null;
  userEmail: string | null;
  workspaceRoots: string[];
};

export type TurnEvent = EventContext & {
  kind: "turn";
  generationId: string;
  prompt: string | null;
  response: string | null;
  usage: Usage | null;
  /** `isFollowUp` marks a further stop of a turn that a stop hook has sent back to work. */
  stop: { status: StopStatus | null; loopCount: number | null; isFollowUp?: true } | null;
  attachments: Attachment[];
  editedFile: string | null;
  /** `identity` tells one call from another with the same name and duration. */
  tool: (ToolCall & { identity: string }) | null;
  extra: Record<string, unknown>;
};

export type DelegationFields = {
  type: "delegation";
  subagent_type: string | null;
  status: string | null;
  task: string | null;
  description: string | null;
  summary: string | null;
  duration_ms: number | null;
  modified_files: string[];
  subagent_id: string | null;
  generation_id: string | null;
};

export type DecisionFields = {
  type: "decision";
  generation_id: string;
  rule: string | null;
  action: string | null;
  reason: string | null;
  detail: string | null;
};

/** A follow-up has no prompt, so one that is cut off before its response leaves no exchange to say how its loop ended. */
export type InterruptionFields = { type: "interruption"; generation_id: string; status: "aborted" | "error" };

/**
 * A follow-up's stop within its turn. The turn keeps each different answer once, so this is what counts and times them.
 * `captured_at`, by the sender's own clock, tells a stop that is sent again from a later one with the same words.
 */
export type IterationFields = {
  type: "iteration";
  generation_id: string;
  captured_at: number;
  response: string | null;
};

export type NoteFields = DelegationFields | DecisionFields | InterruptionFields | IterationFields;

/** A note is kept on a conversation, not on a turn. */
export type NoteEvent = EventContext & {
  kind: "note";
  conversationId: string;
  fields: NoteFields;
};

export type IgnoredEvent = { kind: "ignored"; cause: "empty_prompt" | "empty_response" | "unhandled_event" };

export type Event = TurnEvent | NoteEvent | IgnoredEvent;
