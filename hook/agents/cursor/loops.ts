// Cursor names and counts every turn itself, but can send an event twice, or out of order.
import type { Fields } from "../../../schema/fields.ts";
import { readId } from "../../../schema/ids.ts";
import { markOf, readStatus, readWorkspaceRoots, rolesOf } from "../../../schema/normalize.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import { type LoopAdapter, lookAtTranscript, tokensIn } from "../loop-adapter.ts";

export const loops: LoopAdapter = {
  read(recognized, place) {
    const { payload, fields, agent } = recognized;
    const ids = { ...place, generation: readId(fields, agent.aliases.generation) ?? place.conversation };
    const [kind] = rolesOf(recognized) ?? [];
    const status = readStatus(fields);
    switch (kind) {
      case "prompt": {
        const text = fields.text(agent.aliases.prompt) ?? "";
        return { ...ids, kind, text, roots: readWorkspaceRoots(recognized), transcript: null };
      }
      case "response":
        return { ...ids, kind, text: fields.text(agent.aliases.response) ?? "", tokens: tokensOf(fields) };
      case "edit": {
        // Without its text, an edit cannot be told from another edit of the same file.
        const hasText = Array.isArray(payload.edits) && payload.edits.length > 0;
        return {
          ...ids,
          kind,
          files: fields.texts(["file_path"]),
          digest: hasText ? shortDigest(JSON.stringify(payload)) : null,
        };
      }
      case "delegation":
        return {
          ...ids,
          kind,
          subagent: fields.label(["subagent_type"]) ?? "",
          isCompleted: status === "completed",
          files: fields.texts(["modified_files"]),
          digest: shortDigest(JSON.stringify(payload)),
          transcripts: [],
        };
      case "stop": {
        // Without a turn's id, a stop could not be told from its repeat.
        if (ids.generation === place.conversation) return null;
        const counts = { loopCount: fields.count(["loop_count"]), tokens: tokensOf(fields) };
        return { ...ids, kind, status, ...counts, transcript: lookAtTranscript(fields) };
      }
      default:
        return markOf(recognized) === "session_end" ? { ...ids, kind: "check", isSessionOver: true } : null;
    }
  },
  reply: (message) => ({ followup_message: message }),
  // On Windows the payload can name no workspace.
  folders: (named, env) => (named.length > 0 ? named : [env.CURSOR_PROJECT_DIR || []].flat()),
};

function tokensOf(fields: Fields): number {
  return tokensIn({ input_tokens: fields.count(["input_tokens"]), output_tokens: fields.count(["output_tokens"]) });
}
