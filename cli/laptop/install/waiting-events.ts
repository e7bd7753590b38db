// What happens to the events that wait on a laptop, when the settings under which they were captured are given up.

import fs from "node:fs";
import { join } from "node:path";
import type { ServerCheck } from "../../../hook/send/connection.ts";
import { countUnsent, countWaiting } from "../../../hook/spool/backlog.ts";
import { countOf, entriesIn, moveEntry } from "../../../hook/spool/entry.ts";
import { readGlobs, writeGlobs } from "../../../hook/spool/globs.ts";
import { allSpools, createSpool, type Spool, spoolFor } from "../../../hook/spool/layout.ts";
import { Queue } from "../../../hook/spool/queue.ts";
import { moveRefused } from "../../../hook/spool/refusals.ts";
import { LiveSync } from "../../../hook/sync/live.ts";
import type { Config } from "../../../hook/system/config.ts";
import { makePrivateDir, namesIn, readText, removeIfEmpty, replaceFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import { drain } from "../drain.ts";
import { checkServer } from "./check-server.ts";

/**
 * Whom a spool's events belong to: a user, or null for nobody in particular, as with a shared token. Undefined if that
 * is not known.
 */
export type Author = string | null | undefined;

const NOBODY = "nobody";

/** Judges every spool's events by the globs that it had and the new ones together. From then on it has the new ones. */
export async function judgeWaiting(home: Home, config: Config, globs: readonly string[]): Promise<void> {
  for (const spool of allSpools(home)) {
    const exclude = [...new Set([...readGlobs(spool), ...config.exclude, ...globs])];
    const queue = new Queue(home, spool, exclude);
    while (queue.admit() > 0);
    if (queue.hasUnsynced) await new LiveSync(home, { ...config, url: spool.url, exclude }).settle(() => {});
    writeGlobs(spool, globs);
  }
}

/** Events stay their author's. What waits from another is sent with their token while it works, and else is parked. */
export async function handOverSpool(
  home: Home,
  config: Config,
  previous: Config | null,
  identity: ServerCheck | null,
): Promise<void> {
  const spool = spoolFor(home, config.url);
  createSpool(spool);
  writeGlobs(spool, config.exclude);
  const earlier = previous?.url === config.url ? previous : null;
  const authorUnder = ({ user }: Config, tokenUser: string | null | undefined): string | null =>
    tokenUser ?? user?.toLowerCase() ?? null;
  if (earlier?.token === config.token && earlier.user === config.user && !identity) return;
  const earlierIdentity =
    earlier?.token === config.token ? identity : earlier && (await checkServer(earlier).catch(() => null));
  const from = readAuthor(spool) ?? (earlier && authorUnder(earlier, earlierIdentity?.user));
  const to = authorUnder(config, identity?.user);
  if (earlier && earlierIdentity && from !== to && countWaiting(spool) > 0) {
    await drain(home, new Queue(home, spool, config.exclude), earlier);
  }
  // The turns in the agents' histories so far are the earlier author's too.
  if (changeAuthor(spool, from, to)) config.reading_since = {};
}

export function readAuthor(spool: Spool): Author {
  const text = readText(spool.author)?.trim();
  return text === undefined ? undefined : text || null;
}

/**
 * Gives the spool to an author. What another left in it is parked, since the new token would store it as its own, and
 * what this one once left comes back. Returns whether the author has changed.
 */
function changeAuthor(spool: Spool, from: Author, to: string | null): boolean {
  const isSame = (from ?? null) === to;
  if (!isSame) {
    const parked = parkedFolder(spool, from ?? null);
    if (countUnsent(spool) > 0) makePrivateDir(parked);
    for (const folder of [spool.queue, spool.held])
      for (const entry of entriesIn(folder)) moveEntry(entry, folder, parked);
    moveRefused(spool, parked);
    for (const folder of [spool.pending, spool.conversations]) {
      for (const name of namesIn(folder)) fs.rmSync(join(folder, name));
    }
  }
  replaceFile(spool.author, `${to ?? ""}\n`);
  unpark(spool, to);
  return !isSame;
}

/** They are judged again, since there may be new exclusions. */
export function unpark(spool: Spool, author: string | null): void {
  const parked = parkedFolder(spool, author);
  for (const entry of entriesIn(parked)) moveEntry(entry, parked, spool.held);
  for (const folder of [parked, spool.parked]) removeIfEmpty(folder);
}

export function describeParked(spool: Spool): string[] {
  return [...namesIn(spool.parked)].map((name) => {
    const events = counted(countOf(entriesIn(join(spool.parked, name))), "event");
    return name === NOBODY
      ? `${events} from an earlier token that names nobody could not be sent with it. If they are yours, run "turnlog flush --mine".`
      : `${events} of ${oneLine(decodeURIComponent(name.slice("of-".length)))} will be sent when they install here again.`;
  });
}

function parkedFolder(spool: Spool, author: string | null): string {
  return join(spool.parked, author === null ? NOBODY : `of-${encodeURIComponent(author)}`);
}
