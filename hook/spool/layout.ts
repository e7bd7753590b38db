import { join } from "node:path";
import { digest } from "../disk/digest.ts";
import { makePrivateDir, namesIn, readText, replaceFile } from "../disk/files.ts";
import type { Home } from "../home.ts";

/** The events that were captured for one server. Hooks fill `incoming`; only the sender touches the rest. */
export type Spool = Record<
  | "url"
  | "root"
  | "incoming"
  | "queue"
  | "refused"
  | "record"
  | "globs"
  | "probe"
  | "excludedTurns"
  | "lastCalls"
  | "pending"
  | "conversations"
  | "transcriptProblems",
  string
>;

export function spoolFor(home: Home, url: string): Spool {
  const root = join(home.spools, digest(url));
  return {
    url,
    root,
    incoming: join(root, "incoming"),
    queue: join(root, "queue"),
    refused: join(root, "refused"),
    record: join(root, "record.json"),
    globs: join(root, "exclude.json"),
    probe: join(root, "probe"),
    excludedTurns: join(root, "excluded-turns"),
    lastCalls: join(root, "last-call"),
    pending: join(root, "pending"),
    conversations: join(root, "conversations"),
    transcriptProblems: join(root, "transcript-problems.json"),
  };
}

export function createSpool(spool: Spool): void {
  for (const folder of [spool.incoming, spool.queue, spool.refused, spool.pending, spool.conversations])
    makePrivateDir(folder);
  const label = join(spool.root, "url");
  if (readText(label)?.trim() !== spool.url) replaceFile(label, `${spool.url}\n`);
}

/** The spool of every server that this laptop has been set up for. */
export function allSpools(home: Home): Spool[] {
  return [...namesIn(home.spools)]
    .filter((name) => /^[0-9a-f]{16}$/.test(name))
    .flatMap((name) => {
      const url = readText(join(home.spools, name, "url"))?.trim();
      // A damaged label names a spool that is not there.
      return url && digest(url) === name ? url : [];
    })
    .map((url) => spoolFor(home, url));
}
