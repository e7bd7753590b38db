import { Problem } from "../schema/problem.ts";

const PLATFORM_ERROR = /^D1_|^Durable Object|^Network connection lost|: SQLITE_[A-Z]+/;

/** Logs a failure without any captured text. Only the platform's and turnlog's own messages are known to quote none. */
export function logFailure(during: string, error: unknown): void {
  const { name, message, stack = "" } = error instanceof Error ? error : new Error();
  const isSafe = error instanceof Problem || name === "TimeoutError" || PLATFORM_ERROR.test(message);
  const frames = stack.slice(`${name}: ${message}`.length).match(/^ +at .*/gm) ?? [];
  const cause = isSafe ? message.replace(/".*"|'.*'/s, "…") : name;
  console.error(JSON.stringify({ failed: during, cause, at: frames.slice(0, 3).map((frame) => frame.trim()) }));
}
