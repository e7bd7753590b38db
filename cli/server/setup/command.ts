import { readFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { AGENTS } from "../../../hook/agents/index.ts";
import { findHistory } from "../../../hook/sync/backfill.ts";
import { readConfigIfSound, requireConfig } from "../../../hook/system/config.ts";
import { replaceFile } from "../../../hook/system/disk/files.ts";
import { askGit } from "../../../hook/system/git/run-git.ts";
import { type Home, homeAt } from "../../../hook/system/home.ts";
import { BACKGROUND_COMMAND, readLocalServer, wakeLocalServer } from "../../../hook/system/local-server.ts";
import { runBackfill } from "../../laptop/backfill/command.ts";
import { addCaptureOptions } from "../../laptop/commands.ts";
import { notAFlag } from "../../laptop/home-command.ts";
import type { InstallOptions } from "../../laptop/install/choose-config.ts";
import { install, namedAgents } from "../../laptop/install/install.ts";
import { openViewer } from "../../laptop/local-server.ts";
import { readLogin, writeLogin } from "../../laptop/login/saved.ts";
import { addMcpEntries } from "../../laptop/mcp/commands.ts";
import { continueOnModernNode, packagePath } from "../../package-root.ts";
import { serveInBackground } from "./background.ts";
import { finishMove, placeServer, tokenFor } from "./server.ts";

type SetupOptions = Omit<InstallOptions, "url" | "token"> & { yes?: boolean };

const MCP_OFFER =
  "Agents can search this history through MCP. Whatever one finds goes to its model, and so to that model's provider.";

export function addSetupCommands(program: Command): void {
  const command = program
    .command("setup")
    .description("keep your own history on this machine: a local server, the hooks, and a back-fill")
    .option("--yes", "send your past without asking")
    .option("--user <email>", "who you are (default: git's user.email)", notAFlag);
  addCaptureOptions(command)
    .addHelpText("after", "\nThe server keeps TURNLOG_STATE_DIR and the TURNLOG_ settings from the environment.")
    .action(setup);
  program.command(`${BACKGROUND_COMMAND} <home>`, { hidden: true }).action(serveInBackground);
}

async function setup({ yes, ...options }: SetupOptions): Promise<void> {
  await continueOnModernNode();
  namedAgents(options.agent);
  const home = homeAt();
  const [config, login] = [readConfigIfSound(home), readLogin(home)];
  if (config && !config.url.startsWith("http:")) {
    throw new Error(
      `This laptop sends to ${config.url}. To keep your history here instead, run "turnlog uninstall" first.`,
    );
  }
  const earlierUrl = readLocalServer(home)?.url;
  const server = await placeServer(home);
  const { url } = server;
  await wakeLocalServer(home, url);
  console.log(`A server for you alone is at ${url}, with its data in ${server.state_dir}. It starts when needed.`);

  const gitUser = await askGit(home.user, ["config", "user.email"]).catch(() => "");
  const user = options.user ?? config?.user ?? gitUser.trim();
  const token = await tokenFor(server, "ingest", config && config.url === earlierUrl ? config.token : undefined);
  const reading = await tokenFor(server, "read", login && login.url === earlierUrl ? login.token : undefined);
  const bundle = readFileSync(packagePath("dist/turnlog.mjs"));
  await install(home, bundle, { ...options, url, token, user, isPartOfSetup: true });
  finishMove(home, server);
  replaceFile(home.nodePath, `${server.node}\n`);
  writeLogin(home, { url, token: reading, user: user || "you", expires_at: "" });
  // The steps below must use the new server, even if the environment names another.
  for (const name of ["TURNLOG_URL", "TURNLOG_TOKEN"]) delete process.env[name];

  await offerBackfill(home, yes);
  console.log(`\n${MCP_OFFER}`);
  if (!yes && (await agrees("Let them?", false))) await addMcpEntries(home, options);
  else console.log(`To let them, run ${home.launcher} mcp add`);
  console.log(`\nAsk with ${home.launcher} search WORDS, or in a browser with ${home.launcher} open`);
  if (process.stdout.isTTY) await openViewer(home);
}

async function offerBackfill(home: Home, yes = false): Promise<void> {
  if (findHistory(home, requireConfig(home), AGENTS).conversations.length === 0) return;
  console.log("\nYour agents have a past. Its prompts, answers, tokens and edited paths can go to this server too.");
  if (!yes) await runBackfill(home, { dryRun: true });
  if (yes || (await agrees("Send it?", true))) await runBackfill(home, {});
  else console.log(`To send it later, run ${home.launcher} backfill`);
}

/** Without a terminal, nobody can agree. */
async function agrees(question: string, byDefault: boolean): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal
    .question(`${question} ${byDefault ? "[Y/n]" : "[y/N]"} `)
    .finally(() => terminal.close());
  return answer.trim() === "" ? byDefault : /^y(es)?$/i.test(answer.trim());
}
