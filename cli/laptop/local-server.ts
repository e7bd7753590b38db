// The commands for the server that `turnlog setup` made.

import fs from "node:fs";
import { join } from "node:path";
import { readConfigIfSound, requireConfig } from "../../hook/system/config.ts";
import type { Home } from "../../hook/system/home.ts";
import { readLocalServer, stopLocalServer } from "../../hook/system/local-server.ts";
import type { MintedToken } from "../../schema/api/token.ts";
import { ADMIN_TOKEN_FILE } from "../../schema/store-files.ts";
import { isoTime, MINUTE } from "../../schema/time.ts";
import { openBrowser } from "../common/open-browser.ts";
import { jsonPost, ServerApi } from "../common/server-api.ts";

const LINK_MINUTES = 5;

/** A link stays in a browser's history, so it holds a token that the viewer exchanges for another, and then revokes. */
export async function openViewer(home: Home): Promise<void> {
  const server = readLocalServer(home);
  const { url } = readConfigIfSound(home) ?? server ?? requireConfig(home);
  if (server?.url !== url) return show(url, "");
  const api = new ServerApi({ url, token: fs.readFileSync(join(server.state_dir, ADMIN_TOKEN_FILE), "utf8").trim() });
  const wanted = { name: "turnlog open", scope: "admin", expires_at: isoTime(Date.now() + LINK_MINUTES * MINUTE) };
  const { token } = api.readWith<MintedToken>(await api.sendOnce(jsonPost("/v1/tokens", wanted)), "token");
  show(`${url}/#/open/${token}`, ` It signs you in once, within ${LINK_MINUTES} minutes.`);
}

function show(link: string, note: string): void {
  console.log(`If no browser opens, follow this link.${note}\n  ${link}`);
  openBrowser(link);
}

export async function stop(home: Home): Promise<void> {
  if (!readLocalServer(home)) throw new Error('There is no local server. "turnlog setup" makes one.');
  const wasRunning = await stopLocalServer(home);
  console.log(
    `The local server ${wasRunning ? "has stopped" : "is not running"}. The next event or question starts it.`,
  );
}

/** Its data lies elsewhere, and stays. */
export async function removeLocalServer(home: Home): Promise<void> {
  const server = readLocalServer(home);
  fs.rmSync(home.server.record, { force: true });
  await stopLocalServer(home);
  if (server)
    console.log(`The local server is removed. Its data stays in ${server.state_dir}, where setup finds it again.`);
}
