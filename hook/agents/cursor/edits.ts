import { type Edit, replaced } from "../kit/edits.ts";
import { asList, asObject, asText } from "../kit/values.ts";

/** What a call of one of Cursor's tools for writing and replacing was asked to do. */
export function editsOf(path: string, input: unknown): Edit[] {
  const changes = asList(asObject(input).edits ?? [input]).map(asObject);
  const texts = changes.map(({ old_string, new_string, contents, content }) =>
    replaced(path, asText(old_string), new_string ?? contents ?? content),
  );
  return [path, ...texts];
}
