import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import { makePrivateDir, namesIn, readText, replaceFile } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";

/** The events that were captured for one server. Hooks fill `incoming`; only the sender touches the rest. */
export type Spool = {
  url: string;
  root: string;
  /** What hooks have just written. An empty `.ready` file marks each as whole. */
  incoming: string;
  /** Events that wait, each named by its time, agent, event and failed tries. */
  queue: string;
  /** Refused events, each with a `.cause` file. */
  refused: string;
  /** The latest failure, and counts of dropped events. */
  record: string;
  /** A copy of the `--exclude` globs. */
  globs: string;
  /** `doctor`'s test event, once the sender has seen it. */
  probe: string;
  /** An empty file for each excluded turn and its conversation, named by a digest, for 30 days. */
  excludedTurns: string;
  /** An empty file for each agent, dated by its last hook call. */
  lastCalls: string;
  /** Copies of events whose details are still to be read, for a few seconds. */
  pending: string;
  /** For each conversation, the ids, times and digests of its latest turns. The newest 2,000 stay for 30 days. */
  conversations: string;
  /** The transcripts that cost a turn its details, which `doctor` shows for 7 days. */
  transcriptProblems: string;
};

export function spoolFor(home: Home, url: string): Spool {
  const root = join(home.spools, shortDigest(url));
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
      return url && shortDigest(url) === name ? url : [];
    })
    .map((url) => spoolFor(home, url));
}
