import { realpathSync, renameSync, rmSync, statSync, writeSync } from "node:fs";
import { open } from "node:fs/promises";
import { onExit } from "../on-exit.ts";

/** Ends an export to stdout that failed. It is not JSON, so that nothing can read the export as whole. */
export const CUT_SHORT_LINE = "turnlog: this export was cut short";

/** Where an export goes. Unless `finish` is called, what was written cannot be taken for a whole export. */
export type ExportTarget = { write(text: string): Promise<void>; finish(): Promise<void> };

/** Writes beside the file and renames at the end, so that an earlier backup of that name outlives a failure. */
export async function fileTarget(givenPath: string): Promise<ExportTarget> {
  const existing = statSync(givenPath, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new Error(`${givenPath} is not a plain file. Give --output a file's name.`);
  const path = existing ? realpathSync(givenPath) : givenPath;
  const draftPath = `${path}.${process.pid}.partial`;
  const fail = ({ code }: NodeJS.ErrnoException): never => {
    throw new Error(`Cannot write ${givenPath} (${code}). Choose another --output.`);
  };
  const draft = await open(draftPath, "w", 0o600).catch(fail);
  onExit(() => rmSync(draftPath, { force: true }));
  return {
    write: (text) => draft.appendFile(text).catch(fail),
    async finish(): Promise<void> {
      await draft.sync().catch(fail);
      await draft.close();
      renameSync(draftPath, path);
    },
  };
}

export function stdoutTarget(): ExportTarget {
  let isWhole = false;
  onExit(() => {
    try {
      if (!isWhole) writeSync(1, `${CUT_SHORT_LINE}\n`);
    } catch {
      // The reader has gone or the disk is full. The exit code still tells.
    }
  });
  // Each write's own callback gets the error too.
  process.stdout.on("error", () => {});
  return {
    write: (text) =>
      new Promise((resolve, reject) => {
        process.stdout.write(process.platform === "win32" ? asciiJson(text) : text, (error) => {
          if (error) reject(new Error(`The output took only part of the export (${error.message}).`));
          else resolve();
        });
      }),
    async finish(): Promise<void> {
      isWhole = true;
    },
  };
}

/** Windows PowerShell's `>` reads a program's output in the console's code page, which only ASCII survives. */
export function asciiJson(json: string): string {
  return json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
