import { readIfPossible } from "../system/disk/files.ts";
import type { Arrival } from "./incoming.ts";

/** The test event that `doctor` feeds to a hook. The sender moves it to `spool.probe` instead of sending it. */
export const PROBE = '{"turnlog_probe":true}';

export function isProbe({ path, size }: Arrival): boolean {
  // PowerShell adds byte order marks and a line end.
  return size < 2 * PROBE.length && readIfPossible(path)?.includes(PROBE) === true;
}
