import fs from "node:fs";
import { decode } from "../../schema/decode.ts";
import { STOP_STATUSES } from "../../schema/event.ts";
import { type Fields, plainName } from "../../schema/fields.ts";
import { readConversationId, readId } from "../../schema/ids.ts";
import { type Recognized, readWorkspaceRoots, recognize } from "../../schema/normalize.ts";
import { normalizePath } from "../../schema/workspace.ts";
import type { LoopEvent, Transcript } from "./rule.ts";

/** What a decision repeats of the event that led to it. */
export type Surroundings = { conversation: string; generation: string; roots: string[]; userEmail: string | null };

/** Null for an event that no rule cares about. Unlike the server, rules count a prompt or response without text. */
export function readLoopEvent(bytes: Uint8Array): { event: LoopEvent; surroundings: Surroundings } | null {
  const recognized = recognize(decode(bytes).payload, { agent: "cursor" });
  const { fields, agent } = recognized;
  const conversation = readConversationId(fields, agent);
  if (conversation === null) return null;
  const ids = { conversation, generation: readId(fields, agent.aliases.generation) ?? conversation };
  const event = describe(recognized, ids);
  // Without a turn's id, a stop could not be told from its repeat.
  if (!event || (event.kind === "stop" && ids.generation === conversation)) return null;
  const userEmail = fields.text(agent.aliases.user ?? []);
  return { event, surroundings: { ...ids, roots: readWorkspaceRoots(recognized), userEmail } };
}

function describe(
  { fields, agent, eventName }: Recognized,
  ids: Record<"conversation" | "generation", string>,
): LoopEvent | null {
  const [role] =
    Object.entries(agent.events).find(([name]) => plainName(name) === plainName(eventName ?? ""))?.[1] ?? [];
  const status = STOP_STATUSES.find((known) => known === fields.label(["status"])?.toLowerCase()) ?? null;
  switch (role) {
    case "prompt":
    case "response":
      return { ...ids, kind: role, text: fields.text(agent.aliases[role]) ?? "" };
    case "edit":
      return { ...ids, kind: role };
    case "delegation":
      return {
        ...ids,
        kind: role,
        subagent: fields.label(["subagent_type"]) ?? "",
        isCompleted: status === "completed",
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
