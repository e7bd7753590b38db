import { type Command, Option } from "commander";
import { tableLines } from "../../hook/table.ts";
import { oneLine } from "../../hook/wording.ts";
import { SCOPES, type Scope, type Token } from "../../schema/api/token.ts";
import { addConnectionOptions, type ConnectionOptions, connect } from "../api/connection.ts";
import { installLine } from "../install-line.ts";
import { createToken, listTokens, revokeToken } from "./requests.ts";

type OutputOptions = ConnectionOptions & { json?: boolean };

export function addTokenCommand(program: Command): void {
  const token = program.command("token").description("make, list and revoke a server's tokens");
  addConnectionOptions(token.command("create"))
    .description("make a token, and print it this once")
    .argument("<name>", "what it is for")
    .addOption(new Option("--scope <scope>", "what it may do").choices(SCOPES).default("ingest"))
    .option("--user <email>", "it writes as this user, or with scope read sees only this user")
    .option("--json", "print its id and details too, as JSON")
    .action(create);
  addConnectionOptions(token.command("list"))
    .description("list the tokens, without their secrets")
    .option("--json", "print JSON")
    .action(list);
  addConnectionOptions(token.command("revoke"))
    .description("end a token, within 10 seconds")
    .argument("<id>", "its id, from `turnlog token list`")
    .action(revoke);
}

/** Only the token goes to stdout, so that a script can take it. */
async function create(name: string, options: OutputOptions & { scope: Scope; user?: string }): Promise<void> {
  const api = connect(options);
  const minted = await createToken(api, { name, scope: options.scope, user: options.user });
  console.error(`Made the ${minted.scope} token ${minted.id}. It is shown this once.`);
  console.log(options.json ? JSON.stringify(minted) : minted.token);
  // A script's log is no place for the token.
  if (minted.scope === "ingest" && process.stdout.isTTY) {
    console.error(`\nOn the laptop:\n  ${installLine(api.url, minted.token)}`);
  }
}

async function list(options: OutputOptions): Promise<void> {
  const tokens = await listTokens(connect(options));
  if (options.json) console.log(JSON.stringify({ tokens }));
  else if (tokens.length > 0) console.log(tokenTable(tokens));
  else console.error("There is no token but the admin token. `turnlog token create NAME` makes one.");
}

async function revoke(id: string, options: ConnectionOptions): Promise<void> {
  const token = await revokeToken(connect(options), id.trim());
  console.error(`Revoked ${token.id} (${oneLine(token.name)}). It stops working within 10 seconds.`);
}

function tokenTable(tokens: Token[]): string {
  const header = ["ID", "SCOPE", "USER", "CREATED", "NAME"];
  const cells = tokens.map((token) => [
    token.id,
    token.scope,
    token.user ?? "-",
    token.created_at.slice(0, 10),
    token.name,
  ]);
  return tableLines([header, ...cells]).join("\n");
}
