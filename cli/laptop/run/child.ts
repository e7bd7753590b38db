import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { errorCode, errorMessage } from "../../../hook/system/disk/files.ts";

/** Those that ask a program to end. */
export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const OTHER_SIGNALS = ["SIGUSR1", "SIGUSR2"] as const;
/** A terminal sends these to the command too, and an agent takes a second Ctrl-C for "quit". */
const FROM_KEYBOARD: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];

/**
 * Runs a command on this process's input and output, and passes signals on. Resolves to the exit code that a shell
 * would give.
 */
export function runChild([program = "", ...args]: readonly string[]): Promise<number> {
  return new Promise((resolve) => {
    // These stay, so that a signal just after the command's end does not change its exit code.
    for (const signal of [...ENDING_SIGNALS, ...OTHER_SIGNALS]) {
      process.on(signal, () => (isatty(0) && FROM_KEYBOARD.includes(signal)) || child.kill(signal));
    }
    const child = spawn(program, args, { stdio: "inherit" });
    child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGTERM"]));
    child.on("error", (error) => {
      if (child.pid !== undefined) return;
      const isMissing = errorCode(error) === "ENOENT";
      console.error(`turnlog: ${program} ${isMissing ? "was not found" : `could not be run: ${errorMessage(error)}`}`);
      resolve(isMissing ? 127 : 126);
    });
  });
}
