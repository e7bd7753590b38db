// The command that is registered with an agent. Installed copies outlive releases, so its shape is fixed.
import { basename } from "node:path";
import type { Agent } from "../../../hook/agents/agent.ts";
import type { Home } from "../../../hook/system/home.ts";
import { doubleQuoteForSh, quoteForPowerShell, quoteForSh } from "../../../hook/system/shell.ts";

/** Some agents run hooks in the user's login shell, and these do not speak POSIX sh. */
const FOREIGN_SHELLS = ["fish", "csh", "tcsh", "nu", "xonsh", "elvish"];

export type Platform = { isWindows: boolean; loginShell: string };

export function thisPlatform(): Platform {
  return { isWindows: process.platform === "win32", loginShell: process.env.SHELL ?? "" };
}

export function isForeignShell(shell: string): boolean {
  return FOREIGN_SHELLS.includes(basename(shell));
}

export function hookCommand(home: Home, agent: Agent, event: string, platform: Platform): string {
  if (platform.isWindows) return windowsCommand(home, agent, event);
  const reply = agent.capture.events[event]?.reply;
  const answer = reply ? `echo ${doubleQuoteForSh(reply)}; ` : "";
  // The trap answers and exits 0 even when the script is missing or damaged, for which sh would exit 2 and block the
  // prompt. The braces matter too: Cursor's CLI appends the payload to the command as a here-document.
  const steps = [
    "exec 2>/dev/null",
    `trap ${quoteForSh(`${answer}exit 0`)} EXIT`,
    `set -- ${agent.name} ${event}`,
    `. ${quoteForSh(home.script)}`,
  ].join("; ");
  return isForeignShell(platform.loginShell) ? `/bin/sh -c ${quoteForSh(steps)}` : `{ ${steps}; }`;
}

/** A bare `node` runs with or without the `&` that some Cursor versions put before it, and survives Node's upgrades. */
function windowsCommand(home: Home, agent: Agent, event: string): string {
  const path = home.bundle.replaceAll("\\", "/");
  const quoted = agent.capture.usesPowerShell ? quoteForPowerShell(path) : `"${path}"`;
  return `node ${quoted} capture ${agent.name} ${event}`;
}
