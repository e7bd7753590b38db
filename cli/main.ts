import { Command } from "commander";
import { VERSION } from "../schema/version.ts";
import { runProgram } from "./common/run-program.ts";
import { addLaptopCommands } from "./laptop/commands.ts";
import { packagePath } from "./package-root.ts";
import { addDeployCommand } from "./server/deploy/command.ts";
import { addServeCommand } from "./server/serve/command.ts";
import { addSetupCommands } from "./server/setup/command.ts";
import { addTokenCommand } from "./server/token/command.ts";
import { addExportCommand } from "./server/transfer/export-command.ts";
import { addImportCommand } from "./server/transfer/import-command.ts";

await runCommand();

/** Tests call it again, to run many commands in one process. */
export async function runCommand(): Promise<void> {
  const program = new Command("turnlog")
    .description("Keeps every prompt given to a coding agent, paired with its response.")
    .version(VERSION);
  addSetupCommands(program);
  addServeCommand(program);
  addDeployCommand(program);
  addTokenCommand(program);
  addExportCommand(program);
  addImportCommand(program);
  addLaptopCommands(program, packagePath("dist/turnlog.mjs"));
  await runProgram(program);
}
