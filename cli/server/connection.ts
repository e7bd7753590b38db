import type { Command } from "commander";
import { homeAt } from "../../hook/system/home.ts";
import { parseServerUrl } from "../../hook/system/http/server-url.ts";
import { readLocalServer } from "../../hook/system/local-server.ts";
import { ServerApi } from "../common/server-api.ts";
import { LOOPBACK, readPort } from "./serve/port.ts";
import { readAdminToken, readClaim, stateDirPath } from "./serve/state-dir.ts";

export type ConnectionOptions = { url?: string; token?: string };

export function addConnectionOptions(command: Command): Command {
  return command
    .option("--url <url>", "the server (default: TURNLOG_URL, else the local server)")
    .option("--token <token>", "its token (default: TURNLOG_TOKEN, else the local server's own)");
}

/** The local server's admin token goes to the local server and nowhere else. */
export function connect(options: ConnectionOptions): ServerApi {
  const setUp = process.env.TURNLOG_STATE_DIR ? null : readLocalServer(homeAt());
  const stateDir = setUp?.state_dir ?? stateDirPath(false);
  const localPort = (): number => readClaim(stateDir)?.port ?? readPort(process.env.PORT);
  const url = parseServerUrl(options.url ?? (process.env.TURNLOG_URL?.trim() || `http://${LOOPBACK}:${localPort()}`));
  const { hostname, port } = new URL(url);
  const localToken = (): string | undefined =>
    [LOOPBACK, "localhost"].includes(hostname) && Number(port) === localPort()
      ? process.env.TURNLOG_ADMIN_TOKEN?.trim() || readAdminToken(stateDir)
      : undefined;
  const token = options.token?.trim() ?? (process.env.TURNLOG_TOKEN?.trim() || localToken());
  if (!token) throw new Error(`There is no token for ${url}. Set TURNLOG_TOKEN, and TURNLOG_URL for another server.`);
  if (!/^[\x21-\x7e]+$/.test(token)) throw new Error("The token holds a space or an odd character. Copy it again.");
  return new ServerApi({ url, token });
}
