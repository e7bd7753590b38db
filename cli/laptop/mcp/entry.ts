// turnlog's entry among an agent's MCP servers, in the text of a JSON or a TOML file. The rest of the text stays as it
// is.
import { isDeepStrictEqual } from "node:util";
import { getNodeValue, type Node } from "jsonc-parser";
import { parse, stringify, TomlError } from "smol-toml";
import type { McpTable } from "../../../hook/agents/agent.ts";
import { find } from "../../../hook/agents/kit/hook-entries.ts";
import { append, remove, replace } from "../../../hook/agents/kit/json-edit.ts";
import { asObject } from "../../../hook/agents/kit/values.ts";
import type { JsonObject } from "../../../schema/decode.ts";

const NAME = "turnlog";
const TOML_LIST = "mcp_servers";

export type EntryFormat = {
  listKey: string;
  /** The text of a file that holds nothing. */
  blank: string;
  read: (text: string) => JsonObject | null;
  /** Null removes the entry. */
  write: (text: string, entry: JsonObject | null) => string;
};

const json = (listKey: string): EntryFormat => ({
  listKey,
  blank: "{}\n",
  read(text) {
    const node = find(text, [listKey, NAME]);
    return node ? asObject(getNodeValue(node)) : null;
  },
  write(text, entry) {
    const list = find(text, [listKey]);
    if (!list) return entry ? append(text, find(text, []) as Node, listKey, { [NAME]: entry }) : text;
    if (list.type !== "object") throw new Error(`its "${listKey}" is not an object`);
    const own = find(text, [listKey, NAME]);
    if (entry) return own ? replace(text, own, entry) : append(text, list, NAME, entry);
    const rest = own ? remove(text, own.parent as Node) : text;
    const left = find(rest, [listKey]) as Node;
    return left.length === "{}".length ? remove(rest, left.parent as Node) : rest;
  },
});

/** One of the entry's tables: its header, the blank line above that, and each line up to its last key. */
const TOML_TABLE =
  /(?:^\r?\n)?^[ \t]*\[ *mcp_servers *\. *(["']?)turnlog\1 *[\].].*(?:\s*?^(?:[ \t]*#.*\s*?^)*[ \t]*[^\s[#].*)*(?:\r?\n)?/gm;

/**
 * No library edits TOML in place. So the entry's tables are cut out as text, and parsing proves that nothing else
 * changed.
 */
const toml: EntryFormat = {
  listKey: TOML_LIST,
  blank: "",
  read(text) {
    const entry = asObject(parseToml(text)[TOML_LIST])[NAME];
    return entry === undefined ? null : asObject(entry);
  },
  write(text, entry) {
    const rest = text.replace(TOML_TABLE, "");
    const gap = rest === "" ? "" : rest.endsWith("\n") ? "\n" : "\n\n";
    const tables = entry ? `${gap}${stringify({ [TOML_LIST]: { [NAME]: entry } }).trimEnd()}\n` : "";
    const edited = rest + (text.includes("\r\n") ? tables.replaceAll("\n", "\r\n") : tables);
    try {
      const isSound = isDeepStrictEqual(allButEntry(edited), allButEntry(text));
      if (isSound && (entry || !toml.read(edited))) return edited;
    } catch {
      // The list is an inline table, which no header may add to.
    }
    throw new Error(`its MCP servers are not written as [${TOML_LIST}.NAME] tables`);
  },
};

export function formatOf({ file, listKey = "mcpServers" }: McpTable): EntryFormat {
  return file.endsWith(".toml") ? toml : json(listKey);
}

function allButEntry(text: string): JsonObject {
  const settings = parseToml(text);
  const { [NAME]: _, ...others } = asObject(settings[TOML_LIST]);
  return { ...settings, [TOML_LIST]: others };
}

/** The parser's own message quotes the file, which holds tokens. */
function parseToml(text: string): JsonObject {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    throw error instanceof TomlError ? new Error(`it is not valid TOML (line ${error.line})`) : error;
  }
}
