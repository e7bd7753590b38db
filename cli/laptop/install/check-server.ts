import { Connection, type Destination, type ServerCheck } from "../../../hook/send/connection.ts";
import { OPERATOR_COMMANDS } from "../../../hook/system/wording.ts";

export const ADMIN_TOKEN_WARNING =
  "This is an admin token: whoever gets it can read and erase everything. " +
  `On a team's server, install with a token of scope "ingest". ${OPERATOR_COMMANDS}`;

/** Throws, with the cause and what to do, unless the server is turnlog and the token may send. */
export async function checkServer(destination: Destination): Promise<ServerCheck> {
  const connection = new Connection(destination);
  const identity = await connection.identify();
  connection.close();
  if ("kind" in identity) throw new Error(identity.cause);
  if (identity.scope === "read" || identity.scope === "totals") {
    throw new Error(
      `This token has scope "${identity.scope}", so it cannot send events. Ask for one with scope "ingest".`,
    );
  }
  return identity;
}
