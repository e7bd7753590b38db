import fs from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { unlessMissing } from "../../hook/system/disk/files.ts";
import { type Home, homeAt } from "../../hook/system/home.ts";

export type HomeOption = { home?: string };

export function addHomeCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .option("--home <dir>", "the user's home folder, if not your own", notAFlag);
}

/** Left without its value, a flag would take the next flag as one. */
export function notAFlag(typed: string): string {
  if (typed.startsWith("--")) throw new InvalidArgumentError("Its value is missing.");
  return typed;
}

/** For a flag that can be repeated. */
export function collect(value: string, earlier: string[] | false | undefined): string[] {
  return [...(earlier || []), notAFlag(value)];
}

/** The action of such a command. */
export function inHome<Options>(
  run: (home: Home, options: Options) => Promise<void> | void,
): (options: Options & HomeOption) => Promise<void> | void {
  return (options) => run(enterHome(options.home), options);
}

/**
 * The home that a command works on. Root becomes its owner first, so that what a device-management script writes
 * belongs to the user, and no link that the user has made can lead root's writes elsewhere.
 */
export function enterHome(named: string | undefined): Home {
  if (named?.trim() === "") throw new Error("--home is empty. Give the user's home folder.");
  const home = homeAt(named);
  const folder = unlessMissing(() => fs.statSync(home.user));
  if (!folder?.isDirectory()) throw new Error(`${home.user} is not a folder. Give the user's home folder with --home.`);
  if (process.getuid?.() === 0 && folder.uid !== 0) {
    process.setgroups?.([folder.gid]);
    process.setgid?.(folder.gid);
    process.setuid?.(folder.uid);
  }
  return home;
}
