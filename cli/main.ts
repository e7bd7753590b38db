import { Command } from "commander";
import { addLaptopCommands } from "../hook/commands.ts";
import { runProgram } from "../hook/run-program.ts";
import { VERSION } from "../schema/version.ts";
import { addDeployCommand } from "./deploy/command.ts";
import { packagePath } from "./package-root.ts";
import { addServeCommand } from "./serve/command.ts";
import { addTokenCommand } from "./token/command.ts";
import { addExportCommand } from "./transfer/export-command.ts";
import { addImportCommand } from "./transfer/import-command.ts";

const program = new Command("turnlog")
  .description("Keeps every prompt given to a coding agent, paired with its response.")
  .version(VERSION);
addServeCommand(program);
addDeployCommand(program);
addTokenCommand(program);
addExportCommand(program);
addImportCommand(program);
addLaptopCommands(program, packagePath("dist/turnlog.mjs"));
await runProgram(program);
