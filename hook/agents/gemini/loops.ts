// Gemini CLI runs BeforeAgent for a follow-up as for a typed prompt. Its AfterAgent repeats the typed prompt and every
// answer since, and `stop_hook_active` is false again once the follow-up has called a tool.

import { dirname, join } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import type { Fields } from "../../../schema/fields.ts";
import { readGenerationId } from "../../../schema/ids.ts";
import { isStopHookActive, readWorkspaceRoots } from "../../../schema/normalize.ts";
import { listFolder } from "../../system/disk/files.ts";
import { asLabel, asObject, asText } from "../kit/values.ts";
import {
  type LoopAdapter,
  lookAtTranscript,
  type Place,
  type RecordMeaning,
  type Signal,
  tokensIn,
} from "../loop-adapter.ts";
import { files } from "./files.ts";
import { usageOf } from "./usage.ts";

export const loops: LoopAdapter = {
  read(recognized, place) {
    const { fields, agent, eventName } = recognized;
    const sent = fields.text(agent.aliases.prompt) ?? "";
    const typed = agent.typedPrompt?.(sent).text ?? sent;
    switch (eventName) {
      case "BeforeAgent":
        return { ...place, kind: "start", text: typed, transcript: lookAtTranscript(fields, true) };
      case "AfterTool":
        return readToolCall(fields, place);
      case "SessionEnd":
        return { ...place, kind: "check", isSessionOver: true };
      case "AfterAgent": {
        const response = fields.text(agent.aliases.response) ?? "";
        return {
          ...place,
          kind: "answer",
          turnId: readGenerationId(fields, agent),
          status: "completed",
          text: response === agent.emptyResponse ? "" : response,
          isFollowUp: isStopHookActive(fields),
          transcript: lookAtTranscript(fields),
          prompt: { text: typed, roots: readWorkspaceRoots(recognized) },
        };
      }
      default:
        return null;
    }
  },
  reply: (message) => ({ decision: "deny", reason: message }),
  records: { files, clues: ['"tokens"', '"error"', " cancelled"], read: readRecord },
};

function readToolCall(fields: Fields, place: Place): Signal | null {
  const tool = fields.text(["tool_name"]);
  const hasFailed = fields.all(["tool_response.error"]).some(Boolean);
  if (tool === "write_file" || tool === "replace") {
    return hasFailed ? null : { ...place, kind: "edit", files: fields.texts(["tool_input.file_path"]), digest: null };
  }
  if (tool !== "invoke_agent") return null;
  const subagent = fields.label(["tool_input.agent_name"]) ?? "";
  const isCompleted = !hasFailed && (fields.text(["tool_response.returnDisplay.terminateReason"]) ?? "GOAL") === "GOAL";
  const transcripts = fields.texts(["transcript_path"]).flatMap((path) => {
    const folder = join(dirname(path), place.conversation);
    return listFolder(folder).map(({ name }) => join(folder, name));
  });
  return { ...place, kind: "delegation", subagent, isCompleted, files: [], digest: null, transcripts };
}

function readRecord(record: JsonObject): RecordMeaning | null {
  if (record.type === "error") return "failed";
  if (record.type === "info") return /^(Request|User) cancelled/.test(asText(record.content)) ? "interrupted" : null;
  if (record.type !== "gemini" || !record.tokens) return null;
  return { id: asLabel(record.id), tokens: tokensIn(usageOf(asObject(record.tokens))) };
}
