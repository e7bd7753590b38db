import { shellWord } from "../hook/shell.ts";

/** What a developer pastes into a terminal to install the hook. */
export function installLine(url: string, token: string): string {
  const download = `curl -fsSO ${shellWord(`${url}/turnlog.mjs`)}`;
  return `${download} && node turnlog.mjs install --url ${shellWord(url)} --token ${shellWord(token)}`;
}
