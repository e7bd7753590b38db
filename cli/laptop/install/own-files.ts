import fs from "node:fs";
import { dirname } from "node:path";
import pluginsProgram from "../../../dist/embedded/plugins.cjs.txt";
import rulesProgram from "../../../dist/embedded/rules.cjs.txt";
import type { HookedEvent } from "../../../hook/agents/agent.ts";
import { AGENTS } from "../../../hook/agents/index.ts";
import hookScript from "../../../hook/capture/hook.sh";
import launcherScript from "../../../hook/capture/launcher.sh";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { type Config, writeConfig } from "../../../hook/system/config.ts";
import { makePrivateDir, replaceFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { quoteForSh } from "../../../hook/system/shell.ts";
import { CALLERS } from "../../../schema/agents/index.ts";

/** Writes all of ~/.turnlog that an installation needs. Each file is replaced whole, since hooks may be running. */
export function writeOwnFiles(home: Home, config: Config, bundle: Uint8Array): void {
  const spool = spoolFor(home, config.url);
  fs.chmodSync(home.root, 0o700);
  makePrivateDir(dirname(home.bundle));
  replaceFile(home.bundle, bundle);
  replaceFile(home.rulesProgram, rulesProgram);
  replaceFile(home.pluginsProgram, pluginsProgram);
  replaceFile(home.nodePath, `${process.execPath}\n`);
  writeConfig(home, config);
  if (process.platform === "win32") replaceFile(`${home.launcher}.cmd`, '@node "%~dp0turnlog.mjs" %*\r\n');
  replaceFile(home.launcher, fill(launcherScript, { HOME: home.user, PATH: process.env.PATH ?? "" }), { mode: 0o700 });
  const events = { RULES_TOO: eventsForRules("too"), RULES_ONLY: eventsForRules("only") };
  const script = hookScript.replace("@GUESTS@", () => guestLines());
  replaceFile(home.script, fill(script, { ROOT: home.root, INCOMING: spool.incoming, ...events }));
}

/** Each as AGENT.EVENT, with a space on either side. */
function eventsForRules(use: HookedEvent["forRules"]): string {
  const names = AGENTS.flatMap(({ name, capture }) =>
    Object.entries(capture.events).flatMap(([event, { forRules }]) => (forRules === use ? `${name}.${event}` : [])),
  );
  return ` ${names.join(" ")} `;
}

/**
 * The lines of hook.sh that recognize a guest agent. The last assignment wins there, and the first in `CALLERS` must.
 */
function guestLines(): string {
  const lines = CALLERS.map(
    ({ name, variable, host }) => `[ "$1" != ${host} ] || [ -z "\${${variable}-}" ] || agent=${name}`,
  );
  return lines.reverse().join("\n");
}

function fill(template: string, values: Record<string, string>): string {
  return template.replace(/@([A-Z_]+)@/g, (_, name: string) => quoteForSh(values[name] ?? ""));
}
