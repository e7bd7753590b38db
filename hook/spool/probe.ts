import { readIfPossible } from "../system/disk/files.ts";
import type { Arrival } from "./incoming.ts";

/** What `doctor` feeds to a registered command. The sender shows that it got it, and does not send it. */
export const PROBE = '{"turnlog_probe":true}';

export function isProbe({ path, size }: Arrival): boolean {
  // PowerShell adds byte order marks and a line end.
  return size < 2 * PROBE.length && readIfPossible(path)?.includes(PROBE) === true;
}
