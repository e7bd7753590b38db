// For CI and containers, where nothing outlives the last command. Nothing that goes wrong here keeps the command from
// running or changes its exit code, and stdout is the command's alone.
import fs from "node:fs";
import { basename } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Agent } from "../../../hook/agents/agent.ts";
import { AGENTS } from "../../../hook/agents/index.ts";
import { readConfigIfSound } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import { type Home, homeAt } from "../../../hook/system/home.ts";
import { SECOND } from "../../../schema/time.ts";
import { collect } from "../home-command.ts";
import { install, namedAgents } from "../install/install.ts";
import { runChild } from "./child.ts";
import { sendAll } from "./send-all.ts";

type RunOptions = { agent?: string[]; wait: number };

const USUAL_WAIT_SECONDS = 30;
const LONGEST_WAIT_SECONDS = 3600;

export function addRunCommand(program: Command, bundlePath: string): void {
  program
    .command("run")
    .description(
      "For CI: capture with TURNLOG_URL and TURNLOG_INGEST_TOKEN, run a command, and send all before exiting",
    )
    .usage("[options] -- <command...>")
    .argument("<command...>", "the command and its arguments")
    .option(
      "--agent <name>",
      "the agent that it starts; can be repeated (default: the one that it is, or else all)",
      collect,
    )
    .option("--wait <seconds>", "how long to keep sending after the command's end", parseWait, USUAL_WAIT_SECONDS)
    .action(async (command: string[], options: RunOptions) => {
      // A request may still be under way.
      process.exit(await run(homeAt(), bundlePath, command, options));
    });
}

async function run(home: Home, bundlePath: string, command: string[], options: RunOptions): Promise<number> {
  const agents = namedAgents(options.agent) ?? agentsOf(command);
  const warn = (error: unknown): void => console.error(`turnlog: ${errorMessage(error)}`);
  const url = process.env.TURNLOG_URL?.trim() || undefined;
  const token = process.env.TURNLOG_INGEST_TOKEN?.trim() || undefined;
  if (readConfigIfSound(home) || (url && token)) {
    const installing = { url, token, agent: agents.map(({ name }) => name), isUnattended: true };
    await install(home, fs.readFileSync(bundlePath), installing).catch((error) =>
      warn(
        errorMessage(error)
          .replace(/^--url/, "TURNLOG_URL")
          .replace(/^--token/, "TURNLOG_INGEST_TOKEN"),
      ),
    );
  } else warn(`${url ? "TURNLOG_INGEST_TOKEN" : "TURNLOG_URL"} is not set, so nothing is captured.`);

  const startedAt = Date.now();
  const code = await runChild(command);
  const config = readConfigIfSound(home);
  const problems = config
    ? await sendAll(home, config, { agents, startedAt, waitMs: options.wait * SECOND }).catch((error) => [error])
    : [];
  problems.forEach(warn);
  return code;
}

/** The agent that the command is. Any other command, such as a script, could start any agent. */
function agentsOf([program = ""]: readonly string[]): Agent[] {
  const named = AGENTS.filter(({ start }) => start?.[0] === basename(program));
  return named.length > 0 ? named : AGENTS.filter(({ history }) => history);
}

function parseWait(typed: string): number {
  const seconds = Number(typed.replace(/s$/, ""));
  if (seconds > 0 && seconds <= LONGEST_WAIT_SECONDS) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds above 0, and at most ${LONGEST_WAIT_SECONDS}.`);
}
