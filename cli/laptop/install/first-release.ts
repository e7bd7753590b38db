// Release 0.1.0 recorded no pauses, so a back-fill must know until when it was installed.
import fs from "node:fs";
import { allSpools } from "../../../hook/spool/layout.ts";
import type { Config } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { noteUnrecorded } from "../../../hook/system/pauses.ts";
import { SECOND } from "../../../schema/time.ts";

/** One install makes all of a spool's folders within this time. */
const ONE_INSTALL_MS = 5 * SECOND;

/** Puts that time into the record of pauses. Call it before the config is replaced or removed. */
export function noteFirstRelease(home: Home, config: Config): void {
  // Only the config of 0.1.0 lacks `transcripts`.
  if (config.transcripts === undefined) noteUnrecorded(home, Date.now());
  // If 0.2.0 replaced 0.1.0, the only trace is that the spool's `conversations` folder is younger than its `queue`. A
  // spool with an `author` file has been through this check already.
  for (const spool of allSpools(home).filter(({ author }) => !fs.existsSync(author))) {
    const [made = 0, upgraded = 0] = [spool.queue, spool.conversations].map(
      (folder) => fs.statSync(folder, { throwIfNoEntry: false })?.birthtimeMs,
    );
    if (made > 0 && upgraded - made > ONE_INSTALL_MS) noteUnrecorded(home, Math.floor(upgraded));
  }
}
