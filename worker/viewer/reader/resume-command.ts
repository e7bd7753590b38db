import { tableOf } from "../../../schema/agents/index.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";

/**
 * Whoever sends an event chooses its id, and the reader's shell is unknown. Between single quotes, sh, fish and
 * PowerShell agree on all but quotes, backslashes and control codes. A leading dash would make the id an option.
 */
const UNQUOTABLE = /^-|['‘’‚‛"\\\p{C}\p{Zl}\p{Zp}]/u;

/** Null when the agent has no such command, or the id cannot be given to it safely. */
export function resumeCommand({
  agent,
  conversation_id: id,
}: Pick<Exchange, "agent" | "conversation_id">): string | null {
  const command = tableOf(agent)?.resumeCommand;
  if (!command || !id || UNQUOTABLE.test(id)) return null;
  return `${command}${command.endsWith("=") ? "" : " "}${/^[\w-]+$/.test(id) ? id : `'${id}'`}`;
}
