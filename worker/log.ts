import { Problem } from "../schema/problem.ts";

const PLATFORM_ERROR = /^D1_|^Durable Object|^Network connection lost|: SQLITE_[A-Z]+/;
/** Such as "Exceeded allowed rows written in Durable Objects free tier." */
const SPENT_QUOTA = /^(?:\w*Error: )*Exceeded allowed [a-z ]+ in Durable Objects free tier/;

/** Logs a failure without any captured text. Only the platform's and turnlog's own messages are known to quote none. */
export function logFailure(during: string, error: unknown): void {
  const { name, message, stack = "" } = error instanceof Error ? error : new Error();
  const isSafe = error instanceof Problem || name === "TimeoutError" || PLATFORM_ERROR.test(message);
  const frames = stack.slice(`${name}: ${message}`.length).match(/^ +at .*/gm) ?? [];
  const cause = SPENT_QUOTA.exec(message)?.[0] ?? (isSafe ? message.replace(/".*"|'.*'/s, "…") : name);
  console.error(JSON.stringify({ failed: during, cause, at: frames.slice(0, 3).map((frame) => frame.trim()) }));
}
