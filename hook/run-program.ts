import type { Command } from "commander";

/** Runs the command line. A thrown error becomes one line and exit code 1. */
export async function runProgram(program: Command): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    console.error(`turnlog: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = 1;
  }
}
