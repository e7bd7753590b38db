const SCHEME = /^([a-z][a-z\d+.-]*):\/\//i;
/** A remote helper's name before a URL, as in `hg::https://…`. */
const HELPER = /^[\w+.-]+::(?=[a-z][a-z\d+.-]*:\/\/)/i;
const HOST = String.raw`([\p{L}\d_][\p{L}\d_.-]*|\[[\da-f:.]+\])`;
const URL_FORM = new RegExp(String.raw`^${HOST}(?:(?::\d*)?/|:(?!\d*(?:/|$)))(.+)$`, "iu");
const SCP_FORM = new RegExp(`^${HOST}:(?!:)(.+)$`, "iu");
const PLAIN_FORM = /^([\w-]+(?:\.[\w-]+)+)\/(.+)$/;

/** Hosts that serve another host's repositories over SSH. */
const SSH_HOSTS = new Map([
  ["ssh.github.com", "github.com"],
  ["altssh.gitlab.com", "gitlab.com"],
  ["altssh.bitbucket.org", "bitbucket.org"],
  ["ssh.dev.azure.com", "dev.azure.com"],
]);

/**
 * One spelling for a git remote, without scheme, credentials, port or `.git`: `git.example.com/acme/shop`.
 * Null for a local path, and for anything else that is not a host and a path.
 */
export function normalizeRepo(remote: string): string | null {
  const address = remote.trim().replace(HELPER, "");
  const scheme = SCHEME.exec(address);
  if (scheme ? scheme[1]?.toLowerCase() === "file" : /^([./\\~]|[a-z]:[\\/]|[\w+.-]+::)/i.test(address)) return null;
  const rest = address.slice(scheme?.[0].length ?? 0);
  // People leave "/" and "@" unescaped in passwords, so everything up to the last "@" counts as credentials.
  const place = rest.slice(rest.lastIndexOf("@") + 1).split(/[?#]/, 1)[0] ?? "";
  const [, host, path] = (scheme ? URL_FORM.exec(place) : (SCP_FORM.exec(place) ?? PLAIN_FORM.exec(place))) ?? [];
  if (!host || !path) return null;
  const name = SSH_HOSTS.get(host.toLowerCase()) ?? host.toLowerCase();
  const parts = path.split("/").filter(Boolean).join("/");
  const repository = parts.replace(/\/?\.git$/i, "");
  if (repository === "") return null;
  // Azure DevOps spells one repository as v3/ORG/PROJECT/NAME over SSH, and as ORG/PROJECT/_git/NAME over HTTPS.
  return `${name}/${name === "dev.azure.com" ? repository.replace(/^v3\/([^/]+\/[^/]+)\//, "$1/_git/") : repository}`;
}
