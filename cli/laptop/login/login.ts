// The laptop asks the server for a code, and waits until its owner has approved that code in a browser. Nothing listens
// on the laptop, so the browser may be on another machine, as it is over SSH.

import { setTimeout as sleep } from "node:timers/promises";
import { readConfigIfSound } from "../../../hook/system/config.ts";
import { errorMessage, makePrivateDir } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { parseServerUrl } from "../../../hook/system/http/server-url.ts";
import { machineName } from "../../../hook/system/machine.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { DeviceCode, DeviceTokens } from "../../../schema/api/enrolment.ts";
import { ApiFailure, type ApiRequest, jsonPost, ServerApi } from "../../common/server-api.ts";
import type { InstallOptions } from "../install/choose-config.ts";
import { install, namedAgents } from "../install/install.ts";
import { addEntry, filesWithToken, forEachFile } from "../mcp/files.ts";
import { revoke } from "./logout.ts";
import { type Login, readLogin, writeLogin } from "./saved.ts";

const TIMEOUT_MS = 30_000;

export type LoginOptions = Omit<InstallOptions, "token" | "user">;

export async function login(home: Home, bundle: Uint8Array, options: LoginOptions): Promise<void> {
  const [config, earlier] = [readConfigIfSound(home), readLogin(home)];
  const typedUrl = options.url ?? config?.url ?? earlier?.url ?? process.env.TURNLOG_URL;
  if (typedUrl === undefined) throw new Error("--url is missing. Give the address of your team's turnlog server.");
  const url = parseServerUrl(typedUrl);
  // A mistyped name must not cost an approval.
  namedAgents(options.agent);

  const api = new ServerApi({ url, token: "", network: config?.network });
  const code = await requestCode(api);
  console.log(`Open this link in a browser, on any device:\n\n  ${oneLine(code.verification_uri_complete, 2000)}\n`);
  console.log(`Approve only if the page shows the code ${oneLine(code.user_code)} and the machine ${machineName()}.`);
  console.log(`Waiting, for up to ${counted(Math.round(code.expires_in / 60), "minute")}. Ctrl+C cancels.\n`);
  const { user, role, hook, reading } = await awaitApproval(api, code, config?.url === url ? config.token : null);

  const saved: Login = { url, token: reading.token, user, expires_at: reading.expires_at ?? "" };
  makePrivateDir(home.root);
  writeLogin(home, saved);
  const until = oneLine(saved.expires_at.slice(0, 10));
  console.log(`Signed in as ${oneLine(user)} (${oneLine(role)}). why, search, show and usage work until ${until}.`);
  if (process.env.TURNLOG_TOKEN?.trim()) console.error("Warning: TURNLOG_TOKEN is set, and they use that instead.");
  if (earlier) await replaceEarlier(home, earlier, saved);
  await install(home, bundle, { ...options, url, token: hook.token, user });
}

function post(path: string, body: object): ApiRequest {
  return { ...jsonPost(path, body), timeoutMs: TIMEOUT_MS };
}

async function requestCode(api: ServerApi): Promise<DeviceCode> {
  try {
    return api.readWith<DeviceCode>(await api.send(post("/auth/device", { machine: machineName() })), "device_code");
  } catch (error) {
    if (!(error instanceof ApiFailure && (error.code === "not_configured" || error.code === "not_found"))) throw error;
    const otherwise = 'With a token from whoever runs it, use "turnlog install --url URL --token TOKEN".';
    throw new Error(`${api.url} offers no sign-in. ${error.message} ${otherwise}`);
  }
}

/** The server keeps `hookToken` in use if it is this person's, so that signing in again does not add a laptop. */
async function awaitApproval(api: ServerApi, code: DeviceCode, hookToken: string | null): Promise<DeviceTokens> {
  const request = post("/auth/device/token", { device_code: code.device_code, hook_token: hookToken });
  try {
    for (;;) {
      await sleep(code.interval * 1000);
      const answer = await api.send(request);
      if (answer.status !== 202) return api.readWith<DeviceTokens>(answer, "reading");
    }
  } catch (error) {
    if (!(error instanceof ApiFailure && (error.code === "forbidden" || error.code === "not_found"))) throw error;
    throw new Error(`${error.message} Nothing has changed on this laptop.`);
  }
}

/** Neither step may keep the hook from being installed. */
async function replaceEarlier(home: Home, earlier: Login, saved: Login): Promise<void> {
  const warn = (error: unknown): void => console.error(`Warning: ${errorMessage(error)}`);
  await revoke(home, earlier).catch(warn);
  try {
    forEachFile(filesWithToken(home, earlier.token), (file) => addEntry(file, saved));
  } catch (error) {
    warn(error);
  }
}
