import type { JsonObject } from "../../../schema/decode.ts";
import { diffed, type Edit, patched, replaced, written } from "../kit/edits.ts";
import type { TurnBuilder } from "../kit/turn-builder.ts";
import { asLabel, asList, asObject, asText } from "../kit/values.ts";

/** What a call means to edit. It counts where its result lists no `fileEdits`, as in version 1.0.60. */
export function intendedEdits(tool: unknown, input: unknown): Edit[] {
  const { command, path, file_text, old_str, new_str, patch, input: text } = asObject(input);
  const action = tool === "str_replace_editor" ? command : tool;
  if (action === "apply_patch") return patched(patch ?? text ?? input);
  if (action === "create") return [written(path, file_text)];
  return action === "edit" || action === "str_replace" || action === "insert" ? [replaced(path, old_str, new_str)] : [];
}

export function endTool(turn: TurnBuilder, { toolCallId, success, result, fileEdits }: JsonObject): void {
  const id = asLabel(toolCallId);
  if (!turn.isToolRunning(id)) return;
  const { content, detailedContent } = asObject(result);
  const [, answer = ""] = /^User (?:selected|responded): (.*)/s.exec(asText(content)) ?? [];
  if (turn.toolName(id) === "ask_user") turn.ask(answer);
  // A patch that failed may have changed some of its files.
  const diffs = fileEdits ? asText(detailedContent).split(/^diff --git /m) : [];
  const edits = asList(fileEdits).map((edit) => {
    const path = asText(asObject(edit).path);
    const diff = diffs.find((each) => each.slice(0, each.indexOf("\n")).endsWith(path.replace(/^\//, "")));
    return diff ? diffed(path, diff) : path;
  });
  turn.edit(edits);
  turn.endTool(id, success !== true, edits.length > 0 ? [] : undefined);
}
