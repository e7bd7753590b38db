import fs from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { AGENTS } from "../../../hook/agents/index.ts";
import { readConfigIfSound } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { readLocalServer } from "../../../hook/system/local-server.ts";
import { machineName } from "../../../hook/system/machine.ts";
import { oneLine } from "../../../hook/system/wording.ts";
import type { Identity, MintedToken } from "../../../schema/api/token.ts";
import { jsonPost, ServerApi } from "../../common/server-api.ts";
import { Reader } from "../ask/reader.ts";
import { addHomeCommand, collect, inHome } from "../home-command.ts";
import { namedAgents } from "../install/install.ts";
import { agentFolder } from "../install/settings-file.ts";
import { readLogin } from "../login/saved.ts";
import { addCommandEntry, addEntry, forEachFile, type McpFile, mcpFiles, removeEntry, tokenIn } from "./files.ts";

type McpOptions = { agent?: string[] };

export function addMcpCommands(program: Command): void {
  const mcp = program.command("mcp").description("Let the agents search their past, or stop that");
  const command = (name: string, description: string): Command =>
    addHomeCommand(mcp, name, description).option(
      "--agent <name>",
      "only this agent; can be repeated (default: all that are found)",
      collect,
    );
  command("add", "List turnlog among each agent's MCP servers, with a reading token").action(inHome(addMcpEntries));
  command("remove", "Take turnlog, and its token, out of each agent's MCP servers").action(inHome(remove));
}

export async function addMcpEntries(home: Home, options: McpOptions): Promise<void> {
  const hooked = readConfigIfSound(home)?.agents ?? {};
  const agents =
    namedAgents(options.agent) ??
    AGENTS.filter((agent) => agent.name in hooked || fs.existsSync(agentFolder(home, agent)));
  if (agents.length === 0) throw new Error(`No agent was found in ${home.user}. Name one with --agent.`);
  const reader = new Reader(home);
  const local = readLocalServer(home);
  if (local?.url === reader.api.url && readLogin(home)?.url === local.url) {
    const bridge = [local.node, join(home.server.program, "dist/mcp-bridge.mjs"), home.user];
    forEachFile(mcpFiles(home, agents), (file) => addCommandEntry(file, bridge));
  } else {
    const token = await readingToken(reader, mcpFiles(home));
    forEachFile(mcpFiles(home, agents), (file) => addEntry(file, { url: reader.api.url, token }));
  }
  console.log(
    "Restart any agent that is open. It can read all that the token may, and passes what it reads to its model.",
  );
}

function remove(home: Home, options: McpOptions): void {
  let wasListed = false;
  forEachFile(mcpFiles(home, namedAgents(options.agent)), (file) => {
    wasListed = removeEntry(file) || wasListed;
  });
  if (!wasListed) console.log("No agent lists turnlog among its MCP servers.");
}

/** An agent can read its own settings, so they never get a token that can write or erase. */
async function readingToken(reader: Reader, files: readonly McpFile[]): Promise<string> {
  const { scope } = await reader.identity();
  if (scope === "read") return reader.connection.token;
  if (scope !== "admin") {
    throw new Error(
      `This token has scope "${oneLine(scope)}", and cannot read exchanges. Run "turnlog login", or set TURNLOG_TOKEN to one with scope "read".`,
    );
  }
  for (const token of new Set(files.flatMap((file) => tokenIn(file, reader.api.url) ?? []))) {
    const api = new ServerApi({ ...reader.connection, token });
    const answer = await api.sendOnce({ method: "GET", path: "/v1/whoami" }).catch(() => null);
    if (answer && api.readWith<Identity>(answer, "scope").scope === "read") return token;
  }
  const answer = await reader.api.sendOnce(jsonPost("/v1/tokens", { name: `MCP on ${machineName()}`, scope: "read" }));
  const { id, token } = reader.api.readWith<MintedToken>(answer, "token");
  console.log(
    `Made the token ${oneLine(id)}, which reads everyone's exchanges, so that no agent gets the admin token.`,
  );
  return token;
}
