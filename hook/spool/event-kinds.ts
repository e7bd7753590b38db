// What the spool can tell of an event from its file's name alone, without reading it.
import { hostOf, tableOf } from "../../schema/agents/index.ts";
import { LOOP_DECISION_EVENT } from "../../schema/event.ts";
import { TURN_DETAILS_EVENT } from "../../schema/turn-details.ts";
import type { HookSource } from "./entry.ts";

/** Whether the sync needs to see the event. */
export function needsSync(source: HookSource): boolean {
  const roles = tableOf(hostOf(source.agent))?.events[source.event] ?? [];
  return staysOnLaptop(source) || roles.some((role) => !["tool", "tool_failure", "decision"].includes(role));
}

/** Some hooks are registered only to learn when to read a transcript. The server has no use for their events. */
export function staysOnLaptop(source: HookSource): boolean {
  const table = tableOf(hostOf(source.agent));
  return table?.marks?.[source.event] !== undefined && !(source.event in table.events);
}

export function isDetails({ event }: HookSource): boolean {
  return event === TURN_DETAILS_EVENT;
}

/** Anything but a prompt, a response or a stop: an edit, a tool call, a subagent's end or a loop rule's decision. */
export function isActivity({ agent, event }: HookSource): boolean {
  if (event === LOOP_DECISION_EVENT) return true;
  const roles = tableOf(agent)?.events[event];
  return roles !== undefined && !roles.some((role) => role === "prompt" || role === "response" || role === "stop");
}
