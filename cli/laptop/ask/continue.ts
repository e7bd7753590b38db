import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { InvalidArgumentError } from "commander";
import type { Agent } from "../../../hook/agents/agent.ts";
import { AGENTS, agentNamed } from "../../../hook/agents/index.ts";
import { oneLine } from "../../../hook/system/wording.ts";
import { briefOf } from "./brief.ts";
import { findExchanges } from "./find.ts";
import type { Reader } from "./reader.ts";
import { remark } from "./terminal.ts";

export type ContinueOptions = { in?: Agent; print?: boolean };

export const STARTABLE = AGENTS.flatMap(({ name, start }) => (start ? name : [])).join(", ");

export function parseAgent(name: string): Agent {
  const agent = agentNamed(name);
  if (agent?.start) return agent;
  throw new InvalidArgumentError(`turnlog can start ${STARTABLE}. For any other, paste what --print gives.`);
}

/** Starts an agent here on a brief of a conversation, and exits as that agent does. */
export async function continueConversation(reader: Reader, typed: string, options: ContinueOptions): Promise<void> {
  const exchanges = await findExchanges(reader, typed);
  const brief = briefOf(exchanges);
  if (options.print) return console.log(brief);
  const agent = options.in ?? agentNamed(exchanges.at(-1)?.agent ?? "");
  if (!agent?.start) throw new Error(`Name the agent to start with --in: one of ${STARTABLE}.`);

  const me = await reader.identity();
  const others = new Set(
    exchanges.flatMap(({ user }) => (user !== null && user === me.user ? [] : (user ?? "an unknown person"))),
  );
  if (others.size > 0) {
    console.log(`${brief}\n`);
    const whose = oneLine([...others].join(", "));
    if (
      !(await confirm(
        `This is a conversation of ${whose}, and ${agent.title} may act on what it says. Start it here? [y/N] `,
      ))
    )
      throw new Error("Nothing was started.");
  }
  process.exitCode = await start(agent.start, brief);
}

/** The end of the input is a no. */
async function confirm(question: string): Promise<boolean> {
  process.stderr.write(question);
  const lines = createInterface({ input: process.stdin, terminal: false });
  const [answer = ""] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  lines.close();
  if (!process.stdin.isTTY) remark("");
  return /^y(es)?$/i.test(answer.trim());
}

/**
 * No shell is involved, and the brief begins with turnlog's own words, so nothing in it can pass for a command or a
 * flag.
 */
async function start([program, ...flags]: NonNullable<Agent["start"]>, brief: string): Promise<number> {
  // The terminal sends Ctrl-C to the agent too, which decides what it means.
  process.on("SIGINT", () => {});
  const [code] = await once(spawn(program, [...flags, brief], { stdio: "inherit" }), "exit").catch((error) => {
    throw new Error(
      `${program} could not be started (${error.code}). Install it, choose another with --in, or paste what --print gives.`,
    );
  });
  return code ?? 1;
}
