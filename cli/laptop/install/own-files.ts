import fs from "node:fs";
import { dirname } from "node:path";
import rulesProgram from "../../../dist/embedded/rules.cjs.txt";
import { INSTALLERS } from "../../../hook/agents/index.ts";
import type { HookedEvent } from "../../../hook/agents/table.ts";
import hookScript from "../../../hook/capture/hook.sh";
import launcherScript from "../../../hook/capture/launcher.sh";
import { allSpools, createSpool, spoolFor } from "../../../hook/spool/layout.ts";
import { sweep, writeGlobs } from "../../../hook/spool/sweep.ts";
import { type Config, writeConfig } from "../../../hook/system/config.ts";
import { makePrivateDir, replaceFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { quoteForSh } from "../../../hook/system/shell.ts";

/** Writes all of ~/.turnlog that an installation needs. Each file is replaced whole, since hooks may be running. */
export function writeOwnFiles(home: Home, config: Config, bundle: Uint8Array): void {
  const spool = spoolFor(home, config.url);
  fs.chmodSync(home.root, 0o700);
  makePrivateDir(dirname(home.bundle));
  createSpool(spool);
  for (const each of allSpools(home)) {
    sweep(each, config.exclude);
    writeGlobs(each, config.exclude);
  }
  replaceFile(home.bundle, bundle);
  replaceFile(home.rulesProgram, rulesProgram);
  replaceFile(home.nodePath, `${process.execPath}\n`);
  writeConfig(home, config);
  if (process.platform === "win32") replaceFile(`${home.launcher}.cmd`, '@node "%~dp0turnlog.mjs" %*\r\n');
  replaceFile(home.launcher, fill(launcherScript, { HOME: home.user, PATH: process.env.PATH ?? "" }), { mode: 0o700 });
  const events = { RULES_TOO: eventsForRules("too"), RULES_ONLY: eventsForRules("only") };
  replaceFile(home.script, fill(hookScript, { ROOT: home.root, INCOMING: spool.incoming, ...events }));
}

/** Each as AGENT.EVENT, with a space on either side. */
function eventsForRules(use: HookedEvent["forRules"]): string {
  const names = INSTALLERS.flatMap(({ name, events }) =>
    Object.entries(events).flatMap(([event, { forRules }]) => (forRules === use ? `${name}.${event}` : [])),
  );
  return ` ${names.join(" ")} `;
}

function fill(template: string, values: Record<string, string>): string {
  return template.replace(/@([A-Z_]+)@/g, (_, name: string) => quoteForSh(values[name] ?? ""));
}
