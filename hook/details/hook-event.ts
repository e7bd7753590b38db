// What a hook's event says about the course of its turn. Texts are kept only as digests, to know them again.
import type { AgentName } from "../../schema/agents/index.ts";
import type { Role } from "../../schema/agents/table.ts";
import { decode } from "../../schema/decode.ts";
import { readConversationId, readGenerationId } from "../../schema/ids.ts";
import { endOf, isStopHookActive, readWorkspaceRoots, recognize, rolesOf } from "../../schema/normalize.ts";
import { shortDigest } from "../../schema/short-digest.ts";
import { normalizePath } from "../../schema/workspace.ts";
import type { Entry } from "../spool/entry.ts";

/** The end of an answer. Agents join a turn's messages in different ways, but all end with the last. */
export type Ending = { length: number; digest: string };

export type HookEvent = {
  agent: AgentName;
  /** When the hook ran, and the time that the payload names or else the same. */
  at: number;
  namedAt: number;
  roles: readonly Role[];
  ends: "turn" | "subagent" | "session" | null;
  conversationId: string | null;
  /** Null for the end of a subagent or a session, whose ids are not their own. */
  generationId: string | null;
  /** The turn is a subagent's, which has hooks of its own. */
  isSubagent: boolean;
  /** A stop hook had sent the agent back to work. */
  isFollowUp: boolean;
  isCutShort: boolean;
  prompt: string | null;
  answer: Ending | null;
  editedFile: string | null;
  roots: string[];
  userEmail: string | null;
  agentVersion: string | null;
  transcriptPath: string | null;
  subagentPath: string | null;
};

const ENDING_CHARACTERS = 200;

/** Throws for an event that cannot be read. The server refuses that one too, with the cause. */
export function readHookEvent(bytes: Uint8Array, entry: Entry): HookEvent {
  const recognized = recognize(decode(bytes).payload, entry);
  const { fields, agent } = recognized;
  const roles = rolesOf(recognized) ?? [];
  const ends = roles.includes("stop") ? "turn" : endOf(recognized);
  const isOfTurn = roles.length > 0 && (ends === null || ends === "turn");
  const sent = roles.includes("prompt") ? fields.text(agent.aliases.prompt) : null;
  const answer = roles.includes("response") || ends === "subagent" ? fields.text(agent.aliases.response) : null;
  const editedFile = roles.includes("edit") ? fields.text(["file_path"]) : null;
  return {
    agent: agent.name as AgentName,
    at: entry.capturedAt,
    namedAt: Date.parse(fields.text(["timestamp"]) ?? "") || entry.capturedAt,
    roles,
    ends,
    conversationId: readConversationId(fields, agent),
    generationId: isOfTurn ? readGenerationId(fields, agent) : null,
    isSubagent: isOfTurn && fields.text(["agent_id"]) !== null,
    isFollowUp: isStopHookActive(fields),
    isCutShort: /^(aborted|error)$/i.test(fields.label(["status"]) ?? ""),
    prompt: sent === null ? null : promptDigest(agent.typedPrompt?.(sent).text ?? sent),
    answer: answer === null || answer === agent.emptyResponse ? null : endingOf(answer, ENDING_CHARACTERS),
    editedFile: editedFile && normalizePath(editedFile),
    roots: readWorkspaceRoots(recognized),
    userEmail: fields.text(agent.aliases.user ?? [])?.slice(0, 1024) ?? null,
    agentVersion: fields.label(agent.aliases.version ?? [])?.slice(0, 256) ?? null,
    transcriptPath: fields.text(["transcript_path"]),
    subagentPath: fields.text(["agent_transcript_path"]),
  };
}

export function promptDigest(prompt: string): string {
  return shortDigest(prompt.replace(/\s+/g, ""));
}

/** The last characters of a text, white space aside. */
export function endingOf(text: string, characters: number): Ending {
  const end = text.replace(/\s+/g, "").slice(-characters);
  return { length: end.length, digest: shortDigest(end) };
}
