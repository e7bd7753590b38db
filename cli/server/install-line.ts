import { shellWord } from "../../hook/system/shell.ts";

/** What a developer pastes into a terminal to install the hook. */
export function installLine(url: string, token: string): string {
  return `${downloadAndRun(url, "install")} --token ${shellWord(token)}`;
}

/** What an operator needs to know of a server at which people sign in. */
export function signInSteps(url: string): string {
  return `People sign in at ${url}, once the identity provider has this redirect URI:
  ${url}/auth/callback
Then, on each laptop:
  ${downloadAndRun(url, "login")}`;
}

function downloadAndRun(url: string, command: string): string {
  return `curl -fsSO ${shellWord(`${url}/turnlog.mjs`)} && node turnlog.mjs ${command} --url ${shellWord(url)}`;
}
