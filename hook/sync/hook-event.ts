// What the sync needs to know of a hook's event. Prompts and answers are kept only as digests, for matching.
import { posix } from "node:path";
import type { Mark } from "../../schema/agents/table.ts";
import { decode, type JsonObject } from "../../schema/decode.ts";
import { readConversationId, readGenerationId } from "../../schema/ids.ts";
import { sketchAnswer, sketchPrompt } from "../../schema/match.ts";
import {
  isStopHookActive,
  markOf,
  type Recognized,
  readWorkspaceRoots,
  recognize,
  rolesOf,
} from "../../schema/normalize.ts";
import type { Origin } from "../../schema/transcript-turn.ts";
import { TURN_DETAILS_EVENT, type TurnDetails } from "../../schema/turn-details.ts";
import { normalizePath, resolvePath } from "../../schema/workspace.ts";
import type { TextEdit } from "../agents/kit/edits.ts";
import { asList, asObject, asText } from "../agents/kit/values.ts";
import type { Entry } from "../spool/entry.ts";
import { SYNC_REQUEST_EVENT, type SyncRequest } from "../spool/pending.ts";

export type HookEvent = {
  agent: string;
  /** When the hook ran. */
  at: number;
  /** The payload's own timestamp, or else `at`. */
  namedAt: number;
  /** `details` is an event that the sync itself queued earlier. A `look` only asks for the history to be read. */
  kind: Mark | "prompt" | "details" | "look";
  conversationId: string | null;
  /** Null for an event that does not name its turn. */
  turnId: string | null;
  origin: Origin;
  /** A stop hook had sent the agent back to work. */
  isFollowUp: boolean;
  prompt: string | null;
  answer: string[];
  /** Empty when the workspace is unknown. */
  roots: string[];
  /** The files that it edited or attached. */
  files: string[];
  /** What it wrote, if it tells of an edit, and the id under which the server keeps that. */
  edit?: TextEdit & { generationId: string | null };
  userEmail: string | null;
  agentVersion: string | null;
  transcriptPaths: string[];
};

const MOST_ROOTS = 32;

/** An event that cannot be read belongs to no turn and no workspace. The server refuses it, with the cause. */
export function readHookEvent(bytes: Uint8Array, entry: Entry): HookEvent {
  const blank: HookEvent = {
    agent: entry.agent,
    at: entry.capturedAt,
    namedAt: entry.capturedAt,
    kind: "activity",
    origin: "user",
    conversationId: null,
    turnId: null,
    isFollowUp: false,
    prompt: null,
    answer: [],
    roots: [],
    files: [],
    userEmail: null,
    agentVersion: null,
    transcriptPaths: [],
  };
  try {
    const { payload, warnings } = decode(bytes);
    if (entry.event === SYNC_REQUEST_EVENT) {
      const { isOver, ...named } = payload as SyncRequest;
      return { ...blank, ...named, kind: isOver ? "session_end" : "look" };
    }
    if (payload.hook_event_name === TURN_DETAILS_EVENT) return { ...blank, ...ofDetails(payload) };
    const event = { ...blank, ...ofPayload(recognize(payload, entry)) };
    // A path that lost characters on the way could be any path.
    const isDamaged = warnings.includes("damaged_text") && event.roots.some((root) => /[^ -~]|\?/.test(root));
    return isDamaged ? { ...event, roots: [] } : event;
  } catch {
    return blank;
  }
}

/** The folders that an event shows its turn to have worked in. */
export function foldersOfEvent({ roots, files }: HookEvent): string[] {
  return [...roots, ...files.map((file) => posix.dirname(/^(\/|\w:)/.test(file) ? file : `${roots[0]}/${file}`))];
}

export function rootsOfEvent({ roots }: HookEvent): string[] {
  return roots.slice(0, MOST_ROOTS);
}

function ofPayload(recognized: Recognized): Partial<HookEvent> {
  const { fields, agent } = recognized;
  const roles = rolesOf(recognized) ?? [];
  const mark = roles.includes("stop") || roles.includes("response") ? "turn_end" : markOf(recognized);
  const sent = roles.includes("prompt") ? fields.text(agent.aliases.prompt) : null;
  const answer = roles.includes("response") ? fields.text(agent.aliases.response) : null;
  const conversationId = orNull(() => readConversationId(fields, agent));
  const isOfTurn = roles.length > 0 && (mark === null || mark === "turn_end");
  const turnId = isOfTurn ? orNull(() => readGenerationId(fields, agent)) : null;
  const attached = fields.all(["attachments"]).flatMap((list) => [list].flat().map((one) => asObject(one).file_path));
  const namedAt = Date.parse(fields.text(["timestamp"]) ?? "");
  return {
    agent: agent.name,
    ...(namedAt ? { namedAt } : {}),
    kind: mark ?? (roles.includes("prompt") ? "prompt" : "activity"),
    conversationId,
    // Some events have their conversation's id in the turn's place.
    turnId: turnId === conversationId ? null : turnId,
    origin: fields.text(["agent_id"]) ? "subagent" : (agent.originOf?.(sent ?? "", new Map()) ?? "user"),
    isFollowUp: isStopHookActive(fields),
    prompt: sent === null ? null : sketchPrompt(agent.typedPrompt?.(sent).text ?? sent),
    answer: answer === null || answer === agent.emptyResponse ? [] : sketchAnswer([answer]),
    roots: readWorkspaceRoots(recognized),
    files: [...fields.texts(["file_path", "modified_files"]), ...attached.map(asText).filter(Boolean)].map(
      normalizePath,
    ),
    ...(roles.includes("edit") && { edit: editOf(recognized) }),
    userEmail: fields.text(agent.aliases.user ?? [])?.slice(0, 1024) ?? null,
    agentVersion: fields.label(agent.aliases.version ?? [])?.slice(0, 256) ?? null,
    transcriptPaths: ["transcript_path", "agent_transcript_path"].flatMap((name) => fields.text([name]) ?? []),
  };
}

function editOf(recognized: Recognized): NonNullable<HookEvent["edit"]> {
  const { fields, agent } = recognized;
  const changes = fields.all(["edits"]).flatMap(asList).map(asObject);
  return {
    generationId: orNull(() => readGenerationId(fields, agent)),
    path: resolvePath(normalizePath(fields.text(["file_path"]) ?? ""), readWorkspaceRoots(recognized)[0]),
    changes: changes.map(({ old_string, new_string }) => ({ before: asText(old_string), after: asText(new_string) })),
  };
}

function ofDetails(payload: JsonObject): Partial<HookEvent> {
  const { agent, generation_id, conversation_id, workspace_roots, transcript } = payload as TurnDetails;
  return {
    agent,
    kind: "details",
    conversationId: conversation_id,
    turnId: generation_id,
    origin: transcript?.origin ?? "user",
    roots: [...workspace_roots, ...(transcript?.cwd ? [transcript.cwd] : [])],
    files: [
      ...(transcript?.files_edited ?? []),
      ...(transcript?.attachments ?? []).flatMap((one) => one.file_path ?? []),
    ],
  };
}

/** An event whose ids are unusable still has a workspace to be judged by. */
function orNull<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch {
    return null;
  }
}
