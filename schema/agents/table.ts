import type { StopStatus } from "../event.ts";
import type { TypedPrompt } from "./typed-prompt.ts";

/** What an event tells. One event may tell several things, such as a response and that the turn is over. */
export type Role = "prompt" | "response" | "stop" | "edit" | "tool" | "tool_failure" | "delegation" | "decision";

/** What an event tells the laptop, which then reads the conversation's history. */
export type Mark = "activity" | "turn_end" | "subagent_end" | "session_end";

/** All that turnlog knows about one agent's payloads. */
export type AgentTable<Name extends string = string> = {
  name: Name;
  /** OpenTelemetry's `gen_ai.provider.name`. */
  provider: string;
  /** What continues a conversation in a terminal, when its id is put after it. */
  resumeCommand?: string;
  /** Fields that show a payload to be this agent's, when the request names no agent. */
  signature: readonly string[];
  /** Fields that show it even when the request names another. */
  proof?: readonly string[];
  /** Each field's aliases, in order. */
  aliases: Record<"event" | "generation" | "conversation" | "prompt" | "response" | "workspace", readonly string[]> &
    Partial<Record<"model" | "version" | "user", readonly string[]>>;
  /** Fields that only the laptop has a use for. They are not kept in `extra`. */
  laptopFields?: readonly string[];
  /** Fields that it is known to send, and that belong in `extra`. The status page reports only others. */
  knownExtras?: readonly string[];
  /** With none, the agent's hooks only mark, and all that the server learns is from its history. */
  events: Record<string, readonly Role[]>;
  /** One that is not also in `events` never leaves the laptop. */
  marks?: Record<string, Mark>;
  /** For an agent that also runs Claude Code's hooks: a variable that it sets for them. */
  variable?: string;
  /** For an agent without turn ids: the fields that are joined to make one. */
  generationParts?: readonly string[];
  /** For an agent whose transcripts lack the id that its hooks give a turn: what shows two to be the same turn. */
  transcriptMatch?: "time" | "text";
  /**
   * For an agent that does not count follow-ups. With `same_turn` each is one more stop under the turn's id. With
   * `repeated_prompt` each is a turn of its own, which repeats the prompt and every answer so far.
   */
  followUps?: "same_turn" | "repeated_prompt";
  /** Who gave the prompt, where a hook's event shows that it was not the user. `extra` has the event's other fields. */
  originOf?: (prompt: string, extra: ReadonlyMap<string, unknown>) => "subagent" | "system" | null;
  /** What to do when the turn id is missing. */
  generationAdvice?: string;
  /** What the agent sends in place of an empty response. */
  emptyResponse?: string;
  /** Set when it leaves an empty response's field out. */
  omitsEmptyResponse?: true;
  /** The events whose name alone says how the turn ended. */
  stopStatuses?: Record<string, StopStatus>;
  /** For an agent that adds files or context to the prompt: cuts them out. */
  typedPrompt?: (prompt: string) => TypedPrompt;
};
