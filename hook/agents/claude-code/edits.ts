// What Claude Code's tools wrote. A call has the text that was asked for, and its result the diff that was made.
import type { JsonObject } from "../../../schema/decode.ts";
import { diffed, type Edit, replaced, written } from "../kit/edits.ts";
import { asList, asObject, asText } from "../kit/values.ts";

export function editsOfCall(toolUse: JsonObject): Edit[] {
  const input = asObject(toolUse.input);
  const path = asText(input.file_path ?? input.notebook_path);
  if (toolUse.name === "Write") return [written(path, input.content)];
  // A notebook is JSON, so its lines are not those of the cell.
  if (toolUse.name === "NotebookEdit") return [path];
  if (toolUse.name !== "Edit" && toolUse.name !== "MultiEdit") return [];
  const replacements = asList(input.edits ?? [input]).map(asObject);
  return [path, ...replacements.map(({ old_string, new_string }) => replaced(path, old_string, new_string))];
}

/** Undefined where the result has no diff, as for a new file and in a subagent's transcript. */
export function editsOfResult({ toolUseResult }: JsonObject): Edit[] | undefined {
  const { filePath, structuredPatch } = asObject(toolUseResult);
  const hunks = asList(structuredPatch).map((hunk) => ["@@", ...asList(asObject(hunk).lines).map(asText)].join("\n"));
  return hunks.length > 0 && asText(filePath) ? [diffed(filePath, hunks.join("\n"))] : undefined;
}
