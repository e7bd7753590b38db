import type { AgentTable } from "./agents/table.ts";
import type { EventContext, NoteEvent } from "./event.ts";
import type { Fields } from "./fields.ts";
import { readGenerationId, readId, requireId } from "./ids.ts";
import { normalizePath } from "./workspace.ts";

export function readDelegation(fields: Fields, agent: AgentTable, context: EventContext): NoteEvent {
  return {
    kind: "note",
    ...context,
    // On this event Cursor puts the conversation's id in the generation's place too.
    conversationId: requireId(fields, [...agent.aliases.conversation, ...agent.aliases.generation], agent),
    fields: {
      type: "delegation",
      subagent_type: fields.label(["subagent_type"]),
      status: fields.label(["status"]),
      task: fields.text(["task"]),
      description: fields.text(["description"]),
      summary: fields.text(["summary"]),
      duration_ms: fields.amount(["duration_ms"]),
      modified_files: fields.texts(["modified_files"]).map(normalizePath),
      subagent_id: fields.label(["subagent_id", "tool_call_id"]),
      generation_id: readId(fields, agent.aliases.generation),
    },
  };
}

export function readDecision(fields: Fields, agent: AgentTable, context: EventContext): NoteEvent {
  return {
    kind: "note",
    ...context,
    conversationId: requireId(fields, agent.aliases.conversation, agent),
    fields: {
      type: "decision",
      generation_id: readGenerationId(fields, agent),
      rule: fields.label(["rule"]),
      action: fields.label(["action"]),
      reason: fields.label(["reason"]),
      detail: fields.text(["detail"]),
    },
  };
}
