import fs from "node:fs";
import { decode, type JsonObject } from "../../schema/decode.ts";
import type { Fields } from "../../schema/fields.ts";
import { readConversationId, readId } from "../../schema/ids.ts";
import { type Recognized, readStatus, readWorkspaceRoots, recognize, rolesOf } from "../../schema/normalize.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { digest } from "../disk/digest.ts";
import type { LoopEvent, Transcript } from "./rule.ts";

/** What a decision repeats of the event that led to it. */
export type Surroundings = { conversation: string; generation: string; roots: string[]; userEmail: string | null };

/** Null for an event that no rule cares about. Unlike the server, rules count a prompt or response without text. */
export function readLoopEvent(bytes: Uint8Array): { event: LoopEvent; surroundings: Surroundings } | null {
  const { payload } = decode(bytes);
  const recognized = recognize(payload, { agent: "cursor" });
  const { fields, agent } = recognized;
  const conversation = readConversationId(fields, agent);
  if (conversation === null) return null;
  const ids = { conversation, generation: readId(fields, agent.aliases.generation) ?? conversation };
  const event = describe(recognized, payload, ids);
  // Without a turn's id, a stop could not be told from its repeat.
  if (!event || (event.kind === "stop" && ids.generation === conversation)) return null;
  const userEmail = fields.text(agent.aliases.user ?? []);
  return { event, surroundings: { ...ids, roots: readWorkspaceRoots(recognized), userEmail } };
}

function describe(
  recognized: Recognized,
  payload: JsonObject,
  ids: Record<"conversation" | "generation", string>,
): LoopEvent | null {
  const { fields, agent } = recognized;
  const [role] = rolesOf(recognized) ?? [];
  const status = readStatus(fields);
  switch (role) {
    case "prompt":
      return {
        ...ids,
        kind: role,
        text: fields.text(agent.aliases[role]) ?? "",
        roots: readWorkspaceRoots(recognized),
      };
    case "response":
      return { ...ids, kind: role, text: fields.text(agent.aliases[role]) ?? "" };
    case "edit": {
      // Without its text, an edit cannot be told from another edit of the same file.
      const hasText = Array.isArray(payload.edits) && payload.edits.length > 0;
      return { ...ids, kind: role, digest: hasText ? digest(JSON.stringify(payload)) : null };
    }
    case "delegation":
      return {
        ...ids,
        kind: role,
        subagent: fields.label(["subagent_type"]) ?? "",
        isCompleted: status === "completed",
        hasEdits: fields.texts(["modified_files"]).length > 0,
        digest: digest(JSON.stringify(payload)),
      };
    case "stop":
      return {
        ...ids,
        kind: role,
        status,
        loopCount: fields.count(["loop_count"]),
        transcript: lookAtTranscript(fields),
      };
    default:
      return null;
  }
}

/** Only its size and time are read, never its content. */
function lookAtTranscript(fields: Fields): Transcript | null {
  try {
    const path = normalizePath(fields.text(["transcript_path"]) ?? "");
    const file = fs.statSync(path);
    return file.isFile() ? { path, size: file.size, changedAt: file.mtimeMs } : null;
  } catch {
    return null;
  }
}
