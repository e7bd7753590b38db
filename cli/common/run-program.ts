import type { Command } from "commander";
import { errorMessage } from "../../hook/system/disk/files.ts";

/** Runs the command line. A thrown error becomes one line and exit code 1. */
export async function runProgram(program: Command): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    console.error(`turnlog: ${errorMessage(error)}`);
    process.exitCode = 1;
  }
}
