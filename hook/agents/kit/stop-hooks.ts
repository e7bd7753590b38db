// Claude Code and Codex give their hooks nearly the same events, and take the same reply.

import { readId } from "../../../schema/ids.ts";
import { isStopHookActive, type Recognized, readWorkspaceRoots } from "../../../schema/normalize.ts";
import { type LoopAdapter, lookAtTranscript, type Place, type Signal } from "../loop-adapter.ts";

export const blockStop: LoopAdapter["reply"] = (message) => ({ decision: "block", reason: message });

/** `editedFiles` reads a tool call that has ended, and gives null unless it edited. */
export function readStopHook(recognized: Recognized, place: Place, editedFiles: () => string[] | null): Signal | null {
  const { fields, agent, eventName } = recognized;
  if (eventName === "PostToolUse") {
    const files = editedFiles();
    return files && { ...place, kind: "edit", files, digest: null };
  }
  if (eventName === "SubagentStop") {
    const subagent = fields.label(["agent_type"]) ?? "";
    const transcripts = fields.texts(["agent_transcript_path"]);
    // Its edits came as tool calls of the conversation.
    return { ...place, kind: "delegation", subagent, isCompleted: true, files: [], digest: null, transcripts };
  }
  // A subagent's prompt or failure comes under its parent's conversation.
  if (fields.text(["agent_id"]) !== null) return null;
  if (eventName === "SessionEnd") return { ...place, kind: "check", isSessionOver: true };

  const turnId = readId(fields, agent.aliases.generation) ?? place.conversation;
  if (eventName === "UserPromptSubmit") {
    const sent = fields.text(agent.aliases.prompt) ?? "";
    if (agent.originOf?.(sent, new Map())) return { ...place, kind: "check", isSessionOver: false };
    const text = agent.typedPrompt?.(sent).text ?? sent;
    const roots = readWorkspaceRoots(recognized);
    return { ...place, kind: "prompt", turnId, text, roots, transcript: lookAtTranscript(fields, true) };
  }
  const status = eventName === "Stop" ? "completed" : agent.stopStatuses?.[eventName ?? ""];
  if (!status) return null;
  const text = fields.text(agent.aliases.response) ?? "";
  const isFollowUp = isStopHookActive(fields);
  return { ...place, kind: "answer", turnId, status, text, isFollowUp, transcript: lookAtTranscript(fields) };
}
