import { isBefore, VERSION, VERSION_HEADER } from "../../../schema/version.ts";
import type { Answer } from "./answer.ts";

/**
 * What to say of a turnlog server that is older than this program, or else null. Before 0.3.0, none named its version.
 */
export function upgradeAdviceOf({ headers }: Answer): string | null {
  const version = String(headers[VERSION_HEADER] ?? "0.0.0");
  const isOlder = isBefore(version, VERSION);
  return isOlder ? `The server is older than this turnlog (${VERSION}). Upgrade the server first.` : null;
}
