import type { Identity } from "../../../schema/api/token.ts";
import { Api, ApiError } from "../api/client.ts";

/** A token as people paste it: with white space, quotes, or the header's own words around it. */
export function cleanToken(pasted: string): string {
  const unquoted = pasted.trim().replace(/^(["'])(.*)\1$/, "$2");
  return unquoted.replace(/^(authorization:\s*)?bearer\s+/i, "");
}

/** Asks whose token this is, and refuses one that cannot read. */
export async function identify(token: string): Promise<Identity> {
  if (!/^[\x20-\x7e]+$/.test(token)) {
    throw new ApiError(401, "That is not a token: a token has only plain letters, digits and signs. Copy it again.");
  }
  const identity = await new Api(token).json<Identity>("/v1/whoami").catch((error: ApiError) => {
    if (error.status !== 401) throw error;
    throw new ApiError(401, "This server does not know that token. It may be mistyped or revoked.");
  });
  if (identity.scope !== "ingest") return identity;
  throw new ApiError(403, "That is a laptop's token, which can only write. Use one with the scope read or admin.");
}
