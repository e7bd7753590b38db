// Users' names as a request gives them.
import { addressIn } from "../../schema/address.ts";
import { Problem } from "../../schema/problem.ts";
import { sanitizeUser } from "../core/sanitize.ts";
import { configurationOf, type SettingsEnv } from "../settings.ts";

/** A `user=` filter, spelled as the store spells users. */
export function storedUser(env: SettingsEnv, given: string | undefined): string | undefined {
  return given && sanitizeUser(given, configurationOf(env).redactor);
}

/**
 * For giving or ending access: `Ann <ann@example.com>` means ann@example.com. A broken address, or several, is refused.
 */
export function intendedUser(env: SettingsEnv, given: string, field = "user"): string {
  const user = addressIn(given) ?? (/[@<>]/.test(given) ? null : given);
  if (user === null)
    throw new Problem("invalid_parameter", `${field}: must be one address, such as dev@example.com, or a plain name.`);
  return sanitizeUser(user, configurationOf(env).redactor);
}
