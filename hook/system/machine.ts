import { hostname } from "node:os";

/** Without its domain, which changes with the network. */
export function machineName(): string {
  return hostname().replace(/\..*/s, "");
}
