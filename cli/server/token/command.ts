import { type Command, InvalidArgumentError, Option } from "commander";
import { oneLine } from "../../../hook/system/wording.ts";
import { SCOPES, type Scope, type Token } from "../../../schema/api/token.ts";
import { parseDuration } from "../../../schema/time.ts";
import { tableLines } from "../../common/table.ts";
import { notAFlag } from "../../laptop/home-command.ts";
import { addConnectionOptions, type ConnectionOptions, connect } from "../connection.ts";
import { installLine } from "../install-line.ts";
import { createToken, listTokens, revokeToken } from "./requests.ts";

type TokenOptions = ConnectionOptions & { user?: string; json?: boolean };

export function addTokenCommand(program: Command): void {
  const token = program.command("token").description("make, list and revoke a server's tokens");
  addConnectionOptions(token.command("create"))
    .description("make a token, and print it this once")
    .argument("<name>", "what it is for")
    .addOption(new Option("--scope <scope>", "what it may do").choices(SCOPES).default("ingest"))
    .option(
      "--user <email>",
      "it writes as this user, or reads only this user's exchanges and totals, unless it is an admin token",
      parseUser,
    )
    .option(
      "--expires <when>",
      "after a time such as 12h or 90d, or at an ISO date or time (default: never)",
      parseExpiry,
    )
    .option("--json", "print its id and details too, as JSON")
    .action(create);
  addConnectionOptions(token.command("list"))
    .description("list the tokens, without their secrets")
    .option("--user <email>", "only those in this user's name", parseUser)
    .option("--json", "print JSON")
    .action(list);
  addConnectionOptions(token.command("revoke"))
    .description("end a token, or all of a user's, within 10 seconds")
    .argument("[id]", "its id, from `turnlog token list`")
    .option("--user <email>", "every token in this user's name", parseUser)
    .action(revoke);
}

/** Only the token goes to stdout, so that a script can take it. */
async function create(name: string, options: TokenOptions & { scope: Scope; expires?: string }): Promise<void> {
  const api = connect(options);
  const minted = await createToken(api, {
    name,
    scope: options.scope,
    user: options.user,
    expires_at: options.expires,
  });
  console.error(
    `Made the ${minted.scope} token ${minted.id}${minted.expires_at ? `, which expires at ${minted.expires_at}` : ""}. It is shown this once.`,
  );
  console.log(options.json ? JSON.stringify(minted) : minted.token);
  // A script's log is no place for the token.
  if (minted.scope === "ingest" && process.stdout.isTTY) {
    console.error(`\nOn the laptop:\n  ${installLine(api.url, minted.token)}`);
  }
}

async function list(options: TokenOptions): Promise<void> {
  const tokens = await listTokens(connect(options), options.user);
  if (options.json) console.log(JSON.stringify({ tokens }));
  else if (tokens.length > 0) console.log(tokenTable(tokens));
  else if (options.user) console.error(`No token is in the name of ${oneLine(options.user)}.`);
  else console.error("There is no token but the admin token. `turnlog token create NAME` makes one.");
}

async function revoke(id: string | undefined, options: TokenOptions): Promise<void> {
  const { user } = options;
  if ((id === undefined) === (user === undefined)) throw new Error("Give either a token's id or --user.");
  const api = connect(options);
  const tokens = (await listTokens(api, user)).filter((token) => id === undefined || token.id === id.trim());
  if (tokens.length === 0) {
    throw new Error(
      user
        ? `No token is in the name of ${oneLine(user)}.`
        : "No token has that id. `turnlog token list` shows the ids.",
    );
  }
  for (const token of tokens) {
    await revokeToken(api, token);
    console.error(`Revoked ${token.id} (${oneLine(token.name)}). It stops working within 10 seconds.`);
  }
  if (user)
    console.error(
      `They can still sign in, or send with a shared token. To end that, offboard them at ${api.url}/#/people`,
    );
}

/** An unset shell variable must not stand for everyone. */
function parseUser(typed: string): string {
  if (typed.trim() === "") throw new InvalidArgumentError("The user is empty.");
  return notAFlag(typed).trim().toLowerCase();
}

/** The server checks a date. */
function parseExpiry(typed: string): string {
  const text = typed.trim();
  const ms = parseDuration(text);
  if (ms !== null) return new Date(Date.now() + ms).toISOString();
  if (/^\d{4}-/.test(text)) return text;
  throw new InvalidArgumentError("Give a time such as 12h, 90d or 8w, or an ISO date or time such as 2030-01-31.");
}

function tokenTable(tokens: Token[]): string {
  const day = (time: string | null): string => time?.slice(0, 10) ?? "-";
  const header = ["ID", "SCOPE", "USER", "CREATED", "LAST USED", "EXPIRES", "NAME"];
  const cells = tokens.map(({ id, scope, user, created_at, last_used_at, expires_at, name }) => [
    id,
    scope,
    user ?? "-",
    day(created_at),
    day(last_used_at),
    expires_at && Date.parse(expires_at) <= Date.now() ? "expired" : day(expires_at),
    name,
  ]);
  return tableLines([header, ...cells]).join("\n");
}
