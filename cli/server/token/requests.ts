import {
  type MintedToken,
  mintedTokenSchema,
  type NewToken,
  type Token,
  tokenListSchema,
} from "../../../schema/api/token.ts";
import { ApiFailure, type ServerApi } from "../../common/server-api.ts";

export async function listTokens(api: ServerApi, user?: string): Promise<Token[]> {
  const query = user === undefined ? "" : `?user=${encodeURIComponent(user)}`;
  return api.read(await api.send({ method: "GET", path: `/v1/tokens${query}` }), tokenListSchema).tokens;
}

/** Never repeated once it may have arrived: each arrival makes a token, and one whose reply is lost stays valid. */
export async function createToken(api: ServerApi, wanted: NewToken): Promise<MintedToken> {
  // Listing is safe to retry, so it goes first: it waits out a rate limit or an outage, and finds a wrong URL or token.
  await listTokens(api);
  const request = { method: "POST", path: "/v1/tokens", body: JSON.stringify(wanted), contentType: "application/json" };
  try {
    return api.read(await api.sendOnce(request), mintedTokenSchema);
  } catch (error) {
    if (error instanceof ApiFailure && error.status !== null && error.status < 500) throw error;
    throw new Error(`${(error as Error).message} The token may have been made: look in \`turnlog token list\`.`);
  }
}

/** `token` has just been listed, so if it is missing, an earlier attempt whose reply was lost removed it. */
export async function revokeToken(api: ServerApi, { id }: Token): Promise<void> {
  await api.send({ method: "DELETE", path: `/v1/tokens/${encodeURIComponent(id)}` }).catch((error: unknown) => {
    if (!(error instanceof ApiFailure && error.code === "not_found")) throw error;
  });
}
