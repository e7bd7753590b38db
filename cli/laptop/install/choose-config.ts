import { isDeepStrictEqual } from "node:util";
import { readGlobs } from "../../../hook/spool/globs.ts";
import { allSpools } from "../../../hook/spool/layout.ts";
import { anchorGlob } from "../../../hook/sync/globs.ts";
import type { Config } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { updateNetwork } from "../../../hook/system/http/network.ts";
import { parseServerUrl } from "../../../hook/system/http/server-url.ts";
import { isForeignShell, thisPlatform } from "./hook-command.ts";

export type InstallOptions = {
  url?: string;
  token?: string;
  agent?: string[];
  user?: string;
  tools?: boolean;
  transcripts?: boolean;
  exclude?: string[] | false;
  /** Nobody is there to try again, so a server that is down does not stop it. It prints only warnings, on stderr. */
  isUnattended?: boolean;
  /** `setup` offers the back-fill itself. */
  isPartOfSetup?: boolean;
};

/** What is not given stays as it was, so that an upgrade never lifts an exclusion by accident. */
export function chooseConfig(home: Home, options: InstallOptions, previous: Config | null): Config {
  const typedUrl = options.url ?? previous?.url;
  if (typedUrl === undefined) throw new Error("--url is missing. Give the address that serve or deploy printed.");
  const url = parseServerUrl(typedUrl);
  // One server's token is never offered to another.
  const typedToken = options.token ?? (previous?.url === url ? previous.token : undefined);
  if (typedToken === undefined) throw new Error('--token is missing. Give a token with scope "ingest".');
  const token = typedToken.trim().replace(/^Bearer\s+/i, "");
  if (!/^[ -~]+$/.test(token))
    throw new Error("--token is empty, or holds characters that no token has. Copy it again.");
  const globs = options.exclude === false ? [] : options.exclude?.map((glob) => anchorGlob(glob, home.user));
  const { loginShell } = thisPlatform();
  const exclude = globs ?? previous?.exclude ?? recoverGlobs(home);
  const transcripts = options.transcripts ?? previous?.transcripts ?? true;
  // A change resets `reading_since`. Otherwise the next sync of a conversation would also send its earlier turns, which
  // the old settings kept on the laptop.
  const isAsBefore = isDeepStrictEqual(
    [url, exclude, transcripts],
    [previous?.url, previous?.exclude, previous?.transcripts],
  );
  return {
    format: 1,
    home: home.user,
    url,
    token,
    sender_id: previous?.sender_id ?? crypto.randomUUID(),
    user: options.user === undefined ? (previous?.user ?? null) : options.user.trim() || null,
    exclude,
    tools: options.tools ?? previous?.tools ?? false,
    transcripts,
    reading_since: isAsBefore ? { ...previous?.reading_since } : {},
    network: updateNetwork(previous?.network ?? {}),
    foreign_shell: isForeignShell(loginShell) ? loginShell : (previous?.foreign_shell ?? null),
    agents: { ...previous?.agents },
  };
}

/** Each spool keeps a copy, which outlasts a damaged config and an uninstall. */
function recoverGlobs(home: Home): string[] {
  return [...new Set(allSpools(home).flatMap(readGlobs))];
}
