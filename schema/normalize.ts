import { identifyAgent } from "./agents/index.ts";
import type { AgentTable, Mark, Role } from "./agents/table.ts";
import { isJsonObject, type JsonObject } from "./decode.ts";
import {
  type Attachment,
  type Event,
  type EventContext,
  LOOP_DECISION_EVENT,
  STOP_STATUSES,
  type StopStatus,
  type TurnEvent,
  USAGE_COUNTERS,
  type Usage,
} from "./event.ts";
import { readExtra } from "./extra.ts";
import { Fields, plainName } from "./fields.ts";
import { readConversationId, readGenerationId } from "./ids.ts";
import { readDecision, readDelegation } from "./normalize-note.ts";
import { Problem } from "./problem.ts";
import { normalizePath } from "./workspace.ts";

/** Names under which an agent might one day send its response, such as `final_message`. */
const RESPONSE_NAME = /^((last|final|assistant|agent)+(message|text|response|answer|reply)|response|answer)(text)?$/;

/** What the request says, for a payload that does not. */
export type Hints = { agent?: string | undefined; event?: string | undefined };

/** A payload whose agent and event name are known, and of which nothing has been demanded yet. */
export type Recognized = { payload: JsonObject; fields: Fields; agent: AgentTable; eventName: string | null };

export function recognize(payload: JsonObject, hints: Hints = {}): Recognized {
  const fields = new Fields(payload);
  const agent = identifyAgent(payload, fields, hints.agent);
  const eventName = fields.text(agent.aliases.event)?.trim() || hints.event?.trim() || inferEventName(fields, agent);
  return { payload, fields, agent: eventName === LOOP_DECISION_EVENT ? forDecisions(agent) : agent, eventName };
}

/** A loop rule's decision is turnlog's own event: it belongs to an agent, but has none of that agent's fields. */
function forDecisions(agent: AgentTable): AgentTable {
  const ids = { conversation: ["conversation_id"], generation: ["generation_id"] };
  return {
    ...agent,
    aliases: { ...agent.aliases, ...ids, workspace: ["workspace_roots"], user: ["user_email"] },
    events: { [LOOP_DECISION_EVENT]: ["decision"] },
    generationParts: undefined,
  };
}

/** Maps a payload to the one shape that all agents share. Throws nothing but a `Problem`. */
export function normalize(recognized: Recognized): Event {
  const { fields, agent, eventName } = recognized;
  if (eventName === null) {
    const detail = `No field names the event. Send ${agent.aliases.event[0]}, or add ?event=NAME to the URL.`;
    throw new Problem("missing_event_name", detail);
  }
  const roles = rolesOf(recognized);
  if (!roles) return { kind: "ignored", cause: "unhandled_event" };
  const context = readContext(recognized);
  if (roles.includes("delegation")) return readDelegation(fields, agent, context);
  if (roles.includes("decision")) return readDecision(fields, agent, context);
  return readTurnEvent(recognized, roles, context);
}

/** What the event tells, or undefined if the agent's table does not have it. */
export function rolesOf({ agent, eventName }: Recognized): readonly Role[] | undefined {
  return byEventName(agent.events, eventName);
}

export function markOf({ agent, eventName }: Recognized): Mark | null {
  return byEventName(agent.marks ?? {}, eventName) ?? null;
}

function byEventName<Value>(table: Record<string, Value>, eventName: string | null): Value | undefined {
  return Object.entries(table).find(([name]) => plainName(name) === plainName(eventName ?? ""))?.[1];
}

export function readStatus(fields: Fields): StopStatus | null {
  const named = fields.label(["status"])?.toLowerCase();
  return STOP_STATUSES.find((known) => known === named) ?? null;
}

/** Whether the agent says that a stop hook had sent it back to work. */
export function isStopHookActive(fields: Fields): boolean {
  return fields.all(["stop_hook_active"]).includes(true);
}

export function readWorkspaceRoots({ fields, agent }: Recognized): string[] {
  return [...new Set(fields.texts(agent.aliases.workspace).map(normalizePath))];
}

/** Bare `text` could be a thought, so only these two exact fields are trusted. */
function inferEventName(fields: Fields, agent: AgentTable): string | null {
  const [half, other] = ["prompt", "response"].filter((name) => fields.has([name]));
  return half !== undefined && other === undefined && half in agent.events ? half : null;
}

function readContext(recognized: Recognized): EventContext {
  const { fields, agent } = recognized;
  return {
    agent: agent.name,
    conversationId: readConversationId(fields, agent),
    model: fields.text(agent.aliases.model ?? [])?.trim() ?? null,
    agentVersion: fields.label(agent.aliases.version ?? []),
    userEmail: fields.text(agent.aliases.user ?? []),
    workspaceRoots: readWorkspaceRoots(recognized),
  };
}

function readTurnEvent(recognized: Recognized, roles: readonly Role[], context: EventContext): Event {
  const { fields, agent } = recognized;
  // A follow-up without an answer is still one of its loop's iterations.
  const isFollowUp = roles.includes("response") && agent.followUps === "same_turn" && isStopHookActive(fields);
  const hasResponse = roles.includes("response") && !isResponseOmitted(recognized);
  if (roles.includes("response") && !hasResponse && !isFollowUp) return { kind: "ignored", cause: "empty_response" };
  const generationId = readGenerationId(fields, agent);
  const halves = (["prompt", "response"] as const).filter((half) => roles.includes(half));
  const { prompt, files } = roles.includes("prompt") ? readPrompt(recognized) : { prompt: null, files: [] };
  const response = hasResponse ? readText(recognized, "response") : null;
  const isHalf = halves[0] !== undefined;
  if (halves[0] && prompt === null && response === null && !isFollowUp)
    return { kind: "ignored", cause: `empty_${halves[0]}` };
  return {
    kind: "turn",
    ...context,
    generationId,
    prompt,
    response,
    usage: roles.includes("response") || roles.includes("stop") ? readUsage(fields) : null,
    stop: roles.includes("stop") ? { ...readStop(recognized, isHalf), ...(isFollowUp && { isFollowUp }) } : null,
    attachments: isHalf ? [...readAttachments(fields), ...files] : [],
    editedFile: roles.includes("edit") ? readEditedFile(fields) : null,
    tool: roles.includes("tool") || roles.includes("tool_failure") ? readTool(fields, roles) : null,
    extra: isHalf ? readExtra(recognized.payload, agent) : {},
  };
}

/** A response that may only have been renamed is not taken for an empty one: it is refused, and so kept on the laptop. */
function isResponseOmitted({ payload, fields, agent }: Recognized): boolean {
  if (!agent.omitsEmptyResponse || fields.has(agent.aliases.response)) return false;
  return !Object.keys(payload).some((name) => RESPONSE_NAME.test(plainName(name)) && fields.text([name]) !== null);
}

function readPrompt(recognized: Recognized): { prompt: string | null; files: Attachment[] } {
  const sent = readText(recognized, "prompt");
  const typed = sent === null ? undefined : recognized.agent.typedPrompt?.(sent);
  if (!typed) return { prompt: sent, files: [] };
  const files = typed.files.map((file_path) => ({ type: "file", file_path }));
  return { prompt: typed.text.trim() === "" ? null : typed.text, files };
}

function readText({ fields, agent }: Recognized, half: "prompt" | "response"): string | null {
  const aliases = agent.aliases[half];
  if (!fields.all(aliases).some((value) => value === null || typeof value === "string")) {
    throw new Problem("missing_text", `The ${half} has no text. Send it as a string in one of: ${aliases.join(", ")}.`);
  }
  const text = fields.text(aliases);
  return half === "response" && text === agent.emptyResponse ? null : text;
}

function readUsage(fields: Fields): Usage | null {
  const counters = USAGE_COUNTERS.map((name) => [name, fields.count([name])] as const);
  return counters.some(([, count]) => count !== null) ? (Object.fromEntries(counters) as Usage) : null;
}

/** An agent that ends a turn with its response sends that event only for a turn that completed. */
function readStop({ fields, agent, eventName }: Recognized, comesWithText: boolean): NonNullable<TurnEvent["stop"]> {
  const status = comesWithText ? "completed" : (byEventName(agent.stopStatuses ?? {}, eventName) ?? readStatus(fields));
  return { status, loopCount: fields.count(["loop_count"]) };
}

function readAttachments(fields: Fields): Attachment[] {
  return (fields.all(["attachments"]).find(Array.isArray) ?? []).flatMap((entry: unknown) => {
    const inner = new Fields(isJsonObject(entry) ? entry : { file_path: entry });
    const attachment = { type: inner.text(["type"]), file_path: inner.text(["file_path", "path"]) };
    return attachment.type === null && attachment.file_path === null ? [] : [attachment];
  });
}

function readEditedFile(fields: Fields): string {
  const path = fields.text(["file_path"]);
  if (path === null) throw new Problem("invalid_field", "The edit names no file. Send its path in file_path.");
  return normalizePath(path);
}

function readTool(fields: Fields, roles: readonly Role[]): TurnEvent["tool"] {
  return {
    name: fields.label(["tool_name"]),
    duration_ms: fields.amount(["duration", "duration_ms"]),
    failed: roles.includes("tool_failure"),
    // The id can be empty, so the input counts too.
    identity: JSON.stringify(fields.all(["tool_use_id", "tool_input"])),
  };
}
