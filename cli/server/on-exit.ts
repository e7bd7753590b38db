import { constants } from "node:os";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function exitBySignal(signal: (typeof ENDING_SIGNALS)[number]): void {
  process.exit(128 + constants.signals[signal]);
}

/** Runs `cleanUp` however the process ends, short of SIGKILL. By itself, Node runs nothing at Ctrl+C. */
export function onExit(cleanUp: () => void): void {
  process.once("exit", cleanUp);
  for (const signal of ENDING_SIGNALS) process.off(signal, exitBySignal).on(signal, exitBySignal);
}
