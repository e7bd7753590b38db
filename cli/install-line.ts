/** What a developer pastes into a terminal to install the hook. */
export function installLine(url: string, token: string): string {
  return `curl -fsSO ${url}/turnlog.mjs && node turnlog.mjs install --url ${url} --token ${shellWord(token)}`;
}

export function shellWord(text: string): string {
  return /^[\w-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
