import fs from "node:fs";
import { type Command, Option } from "commander";
import { AGENTS } from "../../hook/agents/index.ts";
import { addReadingCommands } from "./ask/commands.ts";
import { addBackfillCommand } from "./backfill/command.ts";
import { doctor } from "./doctor/doctor.ts";
import { flush } from "./flush.ts";
import { addHomeCommand, collect, enterHome, type HomeOption, inHome, notAFlag } from "./home-command.ts";
import type { InstallOptions } from "./install/choose-config.ts";
import { install } from "./install/install.ts";
import { uninstall } from "./install/uninstall.ts";
import { openViewer, stop } from "./local-server.ts";
import { login } from "./login/login.ts";
import { logout } from "./login/logout.ts";
import { addLoopCommands } from "./loop/commands.ts";
import { addMcpCommands } from "./mcp/commands.ts";
import { pause, resume } from "./pause.ts";
import { addRunCommand } from "./run/command.ts";

/** Adds the laptop's commands. `bundlePath` is the single file that `install` copies to the laptop. */
export function addLaptopCommands(program: Command, bundlePath: string): void {
  const add = (name: string, description: string): Command => addHomeCommand(program, name, description);

  const addInstalling = (command: Command, run: typeof install): Command =>
    addCaptureOptions(command).action((options: InstallOptions & HomeOption) => {
      // Read first: the home's owner may not be able to.
      const bundle = fs.readFileSync(bundlePath);
      return run(enterHome(options.home), bundle, options);
    });

  const loginCommand = add("login", "Sign in through a browser, and set up this laptop's hooks under your name");
  addInstalling(loginCommand.option("--url <url>", "the server's address (default: as before)", notAFlag), login);
  add("logout", "End the reading token that login saved. The hooks stay").action(inHome(logout));
  const installCommand = add(
    "install",
    "Set up this laptop's hooks, or upgrade them. Options that are left out stay as they were",
  )
    .option("--url <url>", "the server's address", notAFlag)
    .addOption(new Option("--token <token>", 'a token with scope "ingest"').env("TURNLOG_INGEST_TOKEN"))
    .option("--user <email>", "who this is, for when neither the token nor the agent says", notAFlag);
  addInstalling(installCommand, install);
  add("uninstall", "Remove the hooks and turnlog's files, but for unsent events, exclusions and pauses").action(
    inHome(uninstall),
  );
  add("doctor", "Check each link from the hooks to the server; exit 1 if one is broken").action(inHome(doctor));
  add("flush", "Send what is waiting, and the details of turns that have ended; exit 1 if it cannot be sent")
    .option("--refused", "try the refused events again too")
    .option("--mine", "send as your own the events that an earlier token without a user left")
    .action(inHome(flush));
  add("pause", "Capture nothing until resume").action(inHome(pause));
  add("resume", "Capture again").action(inHome(resume));
  program
    .command("open")
    .description("Open the viewer, signed in if the server is your own")
    .action(inHome(openViewer));
  program.command("stop").description("Stop the local server until it is next needed").action(inHome(stop));
  addReadingCommands(program);
  addMcpCommands(program);
  addBackfillCommand(program);
  addLoopCommands(program);
  addRunCommand(program, bundlePath);
}

/** The options of every command that installs the hooks. */
export function addCaptureOptions(command: Command): Command {
  const agentNames = AGENTS.map(({ name }) => name).join(", ");
  return command
    .option("--agent <name>", `one of ${agentNames}; can be repeated (default: all that are found)`, collect)
    .option("--tools", "capture tool calls too")
    .option("--no-tools", "stop capturing tool calls")
    .option("--transcripts", "read each turn's tokens, edits and commentary from the agent's transcript (the default)")
    .option("--no-transcripts", "read no transcript")
    .option("--exclude <glob>", "never send events from a workspace that matches; can be repeated", collect)
    .option("--no-exclude", "forget every excluded workspace");
}
