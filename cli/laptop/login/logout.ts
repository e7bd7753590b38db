import { readConfigIfSound } from "../../../hook/system/config.ts";
import { errorMessage, removeFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { oneLine } from "../../../hook/system/wording.ts";
import { ServerApi } from "../../common/server-api.ts";
import { filesWithToken, forEachFile, removeEntry } from "../mcp/files.ts";
import { type Login, readLogin } from "./saved.ts";

const TIMEOUT_MS = 10_000;

export async function logout(home: Home): Promise<void> {
  const login = readLogin(home);
  if (!login) return console.log(`Nobody is signed in in ${home.user}.`);
  await endLogin(home, login);
  if (readConfigIfSound(home)) console.log('The hook still sends your turns. "turnlog uninstall" stops that.');
}

/** The reading token leaves the laptop even if the server cannot be told. */
export async function endLogin(home: Home, login: Login): Promise<void> {
  removeFile(home.login);
  try {
    await revoke(home, login);
  } finally {
    forEachFile(filesWithToken(home, login.token), removeEntry);
  }
  console.log(`Signed ${oneLine(login.user)} out of ${login.url}.`);
}

export async function revoke(home: Home, { url, token, expires_at }: Login): Promise<void> {
  const api = new ServerApi({ url, token, network: readConfigIfSound(home)?.network });
  await api.sendOnce({ method: "POST", path: "/auth/logout", timeoutMs: TIMEOUT_MS }).catch((error: unknown) => {
    throw new Error(
      `${errorMessage(error)} Its reading token is gone from this laptop, but a copy would work until ` +
        `${oneLine(expires_at.slice(0, 10))}. Retiring the laptop at ${url}/#/me ends it.`,
    );
  });
}
