import { ApiFailure, type ServerApi } from "../../hook/http/server-api.ts";
import {
  type MintedToken,
  mintedTokenSchema,
  type NewToken,
  type Token,
  tokenListSchema,
} from "../../schema/api/token.ts";

export async function listTokens(api: ServerApi): Promise<Token[]> {
  return api.read(await api.send({ method: "GET", path: "/v1/tokens" }), tokenListSchema).tokens;
}

/** Never repeated once it may have arrived: each arrival makes a token, and one whose reply is lost stays valid. */
export async function createToken(api: ServerApi, wanted: NewToken): Promise<MintedToken> {
  // This one can be repeated, so it waits out a rate limit or an outage, and finds a wrong URL or token.
  await listTokens(api);
  const request = { method: "POST", path: "/v1/tokens", body: JSON.stringify(wanted), contentType: "application/json" };
  try {
    return api.read(await api.sendOnce(request), mintedTokenSchema);
  } catch (error) {
    if (error instanceof ApiFailure && error.status !== null && error.status < 500) throw error;
    throw new Error(`${(error as Error).message} The token may have been made: look in \`turnlog token list\`.`);
  }
}

export async function revokeToken(api: ServerApi, id: string): Promise<Token> {
  const token = (await listTokens(api)).find((candidate) => candidate.id === id);
  if (!token) throw new Error("No token has that id. `turnlog token list` shows the ids.");
  await api.send({ method: "DELETE", path: `/v1/tokens/${encodeURIComponent(id)}` }).catch((error: unknown) => {
    // It was there a moment ago, so an earlier attempt, whose reply was lost, removed it.
    if (!(error instanceof ApiFailure && error.code === "not_found")) throw error;
  });
  return token;
}
