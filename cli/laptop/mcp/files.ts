// The files in which the agents list their MCP servers, and the reading token in them.
import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Agent, McpTable } from "../../../hook/agents/agent.ts";
import { AGENTS } from "../../../hook/agents/index.ts";
import { readAgentConfig } from "../../../hook/agents/kit/read-config.ts";
import { asObject } from "../../../hook/agents/kit/values.ts";
import { folderOfHooks } from "../../../hook/agents/places.ts";
import { readConfigIfSound } from "../../../hook/system/config.ts";
import { followLinks, readIfPossible, removeFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { Connection } from "../../common/server-api.ts";
import {
  leftAlone,
  movedFolderOf,
  readSettings,
  type SettingsFile,
  settingsPaths,
  writeSettings,
} from "../install/settings-file.ts";
import { formatOf } from "./entry.ts";

/**
 * The keys, besides the URL and the headers, by which an entry can say how to connect. They are dropped when it is
 * rewritten.
 */
const CONNECTION_KEYS = ["command", "args", "env", "type", "httpUrl", "bearer_token_env_var", "env_http_headers"];

export type McpFile = { agent: Agent; path: string };

/** One for each folder that holds the agent's hooks, as for a second account. */
export function mcpFiles(home: Home, agents: readonly Agent[] = AGENTS): McpFile[] {
  const config = readConfigIfSound(home);
  return agents.flatMap((agent) =>
    settingsPaths(home, agent, config).map((settings) => {
      const folder = folderOfHooks(agent.folder, dirname(settings));
      const isMoved = folder !== join(home.user, agent.folder.path) || folder === movedFolderOf(home, agent);
      return { agent, path: join(agent.mcp.isInHome && !isMoved ? home.user : folder, agent.mcp.file) };
    }),
  );
}

export function filesWithToken(home: Home, token: string): McpFile[] {
  return mcpFiles(home).filter(({ path }) => readIfPossible(path)?.includes(`Bearer ${token}`));
}

/** Does `step` for each file, and then throws for those in which it failed. */
export function forEachFile(files: readonly McpFile[], step: (file: McpFile) => void): void {
  const faults = files.flatMap((file) => {
    try {
      step(file);
      return [];
    } catch (error) {
      return leftAlone(file.path, error);
    }
  });
  if (faults.length > 0) throw new Error(faults.join("\n"));
}

/** The token that the file's entry gives to the server at `url`. */
export function tokenIn({ agent: { mcp }, path }: McpFile, url: string): string | undefined {
  const entry = asObject(asObject(readAgentConfig(path)[formatOf(mcp).listKey]).turnlog);
  const header = asObject(entry[mcp.headersKey]).Authorization;
  return entry[mcp.urlKey] === `${url}/mcp` ? /^Bearer ([!-~]+)$/.exec(String(header))?.[1] : undefined;
}

/** What the user has added to the entry stays, such as a list of the tools that need no approval. */
export function addEntry({ agent: { mcp, title }, path }: McpFile, { url, token }: Connection): void {
  const { file, entry } = open(mcp, path);
  const kept = Object.entries(entry ?? {}).filter(([key]) => !CONNECTION_KEYS.includes(key));
  // Other headers, such as a proxy's secret, are for the server that they were written for.
  const headers = entry?.[mcp.urlKey] === `${url}/mcp` ? asObject(entry[mcp.headersKey]) : {};
  const text = formatOf(mcp).write(file.text, {
    ...mcp.required,
    ...Object.fromEntries(kept),
    [mcp.urlKey]: `${url}/mcp`,
    [mcp.headersKey]: { ...headers, Authorization: `Bearer ${token}` },
  });
  writeSettings(file, text, 0o600);
  console.log(`Set up ${title} to search turnlog, in ${path}`);
  if (fs.lstatSync(path).isSymbolicLink()) {
    console.log(`  Warning: that is a link to ${followLinks(path)}, which now holds a token. Do not commit it.`);
  }
}

/** An entry that runs a command holds no token. */
export function addCommandEntry({ agent: { mcp, title }, path }: McpFile, [command = "", ...args]: string[]): void {
  const { file, entry } = open(mcp, path);
  const connectionKeys = [...CONNECTION_KEYS, mcp.urlKey, mcp.headersKey];
  const kept = Object.entries({ ...mcp.required, ...entry }).filter(([key]) => !connectionKeys.includes(key));
  const started = mcp.asCommand?.([command, ...args]) ?? { command, args };
  writeSettings(file, formatOf(mcp).write(file.text, { ...Object.fromEntries(kept), ...started }));
  console.log(`Set up ${title} to search turnlog, in ${path}`);
}

/** Returns whether there was one. A file that is left empty goes too. */
export function removeEntry({ agent: { mcp, title }, path }: McpFile): boolean {
  if (!readIfPossible(path)?.includes("turnlog")) return false;
  const { file, entry } = open(mcp, path);
  if (!entry) return false;
  const { blank, write } = formatOf(mcp);
  const text = write(file.text, null);
  if (text.trim() === blank.trim() && !fs.lstatSync(path).isSymbolicLink()) removeFile(path);
  else writeSettings(file, text);
  console.log(`Removed turnlog from the MCP servers of ${title}, in ${path}`);
  return true;
}

function open(mcp: McpTable, path: string): { file: SettingsFile; entry: JsonObject | null } {
  const { blank, read } = formatOf(mcp);
  const file = readSettings(path, blank);
  return { file, entry: read(file.text) };
}
