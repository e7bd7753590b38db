import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import { makePrivateDir, namesIn, readText, replaceFile } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";

/** The events that were captured for one server. Hooks fill `incoming`; only the sender touches the rest. */
export type Spool = {
  url: string;
  root: string;
  /** It holds the URL, by which the spool is found. */
  label: string;
  /** What hooks have just written. An empty `.ready` file marks each as whole. */
  incoming: string;
  /** Events that wait, each named by its time, agent, event and failed tries. */
  queue: string;
  /** Refused events, each with a `.cause` file. */
  refused: string;
  /** The latest failure, and counts of dropped events. */
  record: string;
  /** The `--exclude` globs that its events have been judged by. `uninstall` leaves it. */
  globs: string;
  /** `doctor`'s test event, once the sender has seen it. */
  probe: string;
  /** An empty file for each turn that was excluded as it ran, named by a digest. */
  excludedTurns: string;
  /** An empty file for each agent, dated by its last hook call. */
  lastCalls: string;
  /** Whose its events are: the token's user, or else the config's. Empty for nobody in particular. */
  author: string;
  /** Events that wait until the sync has decided whether their turn may leave the laptop. */
  held: string;
  /** A folder of unsent events for each person who has used this laptop before the present one. */
  parked: string;
  /** Copies of events that the sync has yet to handle. They stay for a few seconds. */
  pending: string;
  /** The log of each conversation: ids, times and digests of its latest turns. The newest 2,000 stay for 30 days. */
  conversations: string;
  /** See masks.ts. */
  masks: string;
  /** What a back-fill need not read again. */
  backfilled: string;
  /** See hook/sync/originals.ts. */
  originals: string;
  /** The transcripts that cost a turn its details, which `doctor` shows for 7 days. */
  transcriptProblems: string;
};

export function spoolFor(home: Home, url: string): Spool {
  const root = join(home.spools, shortDigest(url));
  return {
    url,
    root,
    label: join(root, "url"),
    incoming: join(root, "incoming"),
    queue: join(root, "queue"),
    refused: join(root, "refused"),
    record: join(root, "record.json"),
    globs: join(root, "exclude.json"),
    probe: join(root, "probe"),
    excludedTurns: join(root, "excluded-turns"),
    lastCalls: join(root, "last-call"),
    pending: join(root, "pending"),
    author: join(root, "author"),
    held: join(root, "held"),
    parked: join(root, "parked"),
    conversations: join(root, "conversations"),
    masks: join(root, "masks.json"),
    backfilled: join(root, "backfilled.json"),
    originals: join(root, "originals"),
    transcriptProblems: join(root, "transcript-problems.json"),
  };
}

export function createSpool(spool: Spool): void {
  for (const folder of [spool.incoming, spool.queue, spool.refused, spool.held, spool.pending, spool.conversations])
    makePrivateDir(folder);
  if (readText(spool.label)?.trim() !== spool.url) replaceFile(spool.label, `${spool.url}\n`);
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
