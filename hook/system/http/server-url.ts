/** One spelling for a server's address, since a spool belongs to it. `source` is where it was typed. */
export function parseServerUrl(typed: string, source = "--url"): string {
  const text = typed.trim();
  const hasScheme = text.includes("://");
  const spelled = hasScheme ? text : `https://${text}`;
  const url = URL.canParse(spelled) ? new URL(spelled) : null;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new Error(`${source} must be the server's address, such as https://turnlog.example.workers.dev.`);
  }
  if (url.username || url.password)
    throw new Error(`${source} must hold no name or password. The token is given separately.`);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url.protocol === "http:" && !isLoopback) {
    throw new Error(`Plain http would expose the token, so it is for loopback only. Use https://${url.host}.`);
  }
  const origin = isLoopback && !hasScheme ? `http://${url.host}` : url.origin;
  return origin + url.pathname.replace(/\/+$/, "").replace(/\/(v1(\/events)?|turnlog\.mjs)$/, "");
}
