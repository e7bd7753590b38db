// How a reader tells what a tool call wrote. Each function gives edits for `TurnBuilder`'s `startTool`, `endTool` or
// `edit`, and takes the agent's values as they are, of any type.
//
// Where the agent records a diff of what it really did, prefer `diffed`: a replacement's text can begin or end in
// mid-line, and a write does not tell which of its lines were there before.
import { asText } from "./values.ts";

/** A stretch of a file, before and after an edit. The lines that both have were left as they were. */
export type Change = { before: string; after: string };

/** A path alone is an edit whose text is unknown, or that added none, such as a deletion. */
export type Edit = string | TextEdit;
export type TextEdit = { path: string; changes: Change[] };

const PATCH_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

/** A whole file. */
export function written(path: unknown, content: unknown): Edit {
  return replaced(path, "", content);
}

export function replaced(path: unknown, before: unknown, after: unknown): Edit {
  return { path: asText(path), changes: [{ before: asText(before), after: asText(after) }] };
}

/** A unified diff of one file. What stands before its first `@@` is skipped. */
export function diffed(path: unknown, diff: unknown): Edit {
  return {
    path: asText(path),
    changes: asText(diff)
      .split(/^@@.*\n/m)
      .slice(1)
      .map(changeOf),
  };
}

/** A patch in OpenAI's `apply_patch` format, which can stand within a shell command. Relative paths lie in `folder`. */
export function patched(patch: unknown, folder = ""): TextEdit[] {
  const text = asText(patch);
  const headers = [...text.matchAll(PATCH_HEADER)];
  return headers.map((header, index) => {
    const name = header[1]?.trim() ?? "";
    const [body = ""] = text
      .slice(header.index + header[0].length, headers[index + 1]?.index)
      .split(/^\*\*\* End Patch/m);
    const path = folder && !/^([/\\]|[a-z]:)/i.test(name) ? `${folder}/${name}` : name;
    return { path, changes: body.split(/^@@.*\n/m).map(changeOf) };
  });
}

function changeOf(hunk: string): Change {
  const lines = hunk.split("\n");
  const side = (sign: string): string =>
    lines.flatMap((line) => (line[0] === " " || line[0] === sign ? line.slice(1) : [])).join("\n");
  return { before: side("-"), after: side("+") };
}
