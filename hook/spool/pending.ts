// The files that pass between the sender and the sync (hook/sync/live.ts). `pending/` holds a copy of each event that
// the sync needs, so that the event itself can be sent at once. The sync puts its details into the queue.

import fs from "node:fs";
import { join } from "node:path";
import { TURN_DETAILS_EVENT, type TurnDetails } from "../../schema/turn-details.ts";
import { removeFile, tryToWrite } from "../system/disk/files.ts";
import { type Entry, type HookSource, nameOf } from "./entry.ts";
import type { Spool } from "./layout.ts";

const DRAFT = "draft";

/** Has a conversation synced although no hook told of it. `isOver` says that its agent has exited. */
export type SyncRequest = { agent: string; conversationId: string; transcriptPaths: string[]; isOver: boolean };
export const SYNC_REQUEST_EVENT = "turnlogMark";

/** Returns whether the copy was made. */
export function addPending(spool: Spool, entry: Entry, source: string): boolean {
  return tryToWrite(() => fs.copyFileSync(source, join(spool.pending, nameOf(entry)), fs.constants.COPYFILE_FICLONE));
}

/**
 * One agent can run another's hook. An event may then have been kept off the queue by its hook's name, though the agent
 * in its payload does send it. This renames it to `own`, and puts it into `held/` to be judged and sent. Returns false
 * on a full disk.
 */
export function holdAsOtherAgent(spool: Spool, entry: Entry, own: Entry): boolean {
  const path = join(spool.pending, nameOf(entry));
  return tryToWrite(() => {
    fs.copyFileSync(path, join(spool.held, nameOf(own)), fs.constants.COPYFILE_FICLONE);
    fs.renameSync(path, join(spool.pending, nameOf(own)));
  });
}

/** Puts details into the queue, whole or not at all. Returns their size. */
export function queueDetails(spool: Spool, details: TurnDetails, capturedAt: number): number {
  return put(spool, spool.queue, { agent: details.agent, event: TURN_DETAILS_EVENT, capturedAt }, details);
}

export function requestSync(spool: Spool, request: SyncRequest): void {
  put(spool, spool.pending, { agent: request.agent, event: SYNC_REQUEST_EVENT, capturedAt: Date.now() }, request);
}

function put(spool: Spool, folder: string, source: HookSource & { capturedAt: number }, payload: object): number {
  const bytes = Buffer.from(JSON.stringify(payload));
  const id = `${process.pid}-${Math.floor(Math.random() * 1e12)}`;
  const draft = join(spool.pending, DRAFT);
  try {
    fs.writeFileSync(draft, bytes, { mode: 0o600 });
    fs.renameSync(draft, join(folder, nameOf({ ...source, id, failures: 0 })));
  } finally {
    removeFile(draft);
  }
  return bytes.length;
}
