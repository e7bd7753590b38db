import { Command } from "commander";
import { addLaptopCommands } from "../hook/commands.ts";
import { runProgram } from "../hook/run-program.ts";
import { VERSION } from "../schema/version.ts";
import { packagePath } from "./package-root.ts";
import { addServeCommand } from "./serve/command.ts";

const program = new Command("turnlog")
  .description("Keeps every prompt given to a coding agent, paired with its response.")
  .version(VERSION);
addServeCommand(program);
addLaptopCommands(program, packagePath("dist/turnlog.mjs"));
await runProgram(program);
