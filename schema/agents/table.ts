import type { StopStatus } from "../event.ts";
import type { TypedPrompt } from "./typed-prompt.ts";

/** What an event tells. One event may tell several things, such as a response and that the turn is over. */
export type Role = "prompt" | "response" | "stop" | "edit" | "tool" | "tool_failure" | "delegation" | "decision";

/** A reason for the laptop to read the conversation's history: something has happened in it, or has ended. */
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
  /** Fields that show a payload to be this agent's, even when the request names another agent. */
  proof?: readonly string[];
  /**
   * For each thing that turnlog needs, the payload fields that may hold it. The first that is present counts, and a dot
   * leads into an object. `generation` is the turn's id.
   */
  aliases: Record<"event" | "generation" | "conversation" | "prompt" | "response" | "workspace", readonly string[]> &
    Partial<Record<"model" | "version" | "user", readonly string[]>>;
  /** Fields that only the laptop has a use for. They are not kept in `extra`. */
  laptopFields?: readonly string[];
  /** Fields that it is known to send, and that belong in `extra`. The status page reports only others. */
  knownExtras?: readonly string[];
  /**
   * The events that are sent to the server, by the agent's name for each. If it is empty, the hooks only tell the
   * laptop when to read the history, and every turn comes from there.
   */
  events: Record<string, readonly Role[]>;
  /**
   * The events after which the laptop reads the history, besides prompts and stops. One that is not also in `events` is
   * never sent.
   */
  marks?: Record<string, Mark>;
  /** For an agent that also runs Claude Code's hooks: a variable that it sets for them. */
  variable?: string;
  /** For an agent without turn ids: the fields that are joined to make one. */
  generationParts?: readonly string[];
  /**
   * For an agent whose transcripts lack the id that its hooks give a turn: whether turns are paired by time or by text.
   * See schema/match.ts.
   */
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
