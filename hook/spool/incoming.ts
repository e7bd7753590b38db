// A hook writes the file PID-SERIAL.AGENT.EVENT, and then an empty file of that name plus ".ready". A shell can create
// an empty file by itself, whereas a rename would start another program.
import fs from "node:fs";
import { join } from "node:path";
import { errorCode, makePrivateDir, namesIn, removeFile, unlessMissing } from "../system/disk/files.ts";
import { isRunning } from "../system/disk/lock.mjs";
import type { HookSource } from "./entry.ts";
import type { Spool } from "./layout.ts";

const INCOMING_NAME = /^((\d+)-\d+)\.([\w-]+)\.([\w-]+)(\.ready)?$/;
/** No hook waits this long for more input, so one that wrote no ready file was killed or found the disk full. */
const ABANDONED_AFTER_MS = 5000;
/** After this long, a running process with the hook's id is taken to be another program. */
const ID_REUSED_AFTER_MS = 10 * 60_000;

export type Arrival = HookSource & { path: string; id: string; pid: number; writtenAt: number; size: number };

export function addIncoming(spool: Spool, { agent, event }: HookSource, bytes: Uint8Array | string): void {
  makePrivateDir(spool.incoming);
  for (let serial = 0; ; serial++) {
    const path = join(spool.incoming, `${process.pid}-${serial}.${agent}.${event}`);
    if (fs.existsSync(`${path}.ready`)) continue;
    try {
      fs.writeFileSync(path, bytes, { flag: "wx", mode: 0o600 });
    } catch (error) {
      if (errorCode(error) === "EEXIST") continue;
      throw error;
    }
    fs.writeFileSync(`${path}.ready`, "", { mode: 0o600 });
    return;
  }
}

/** The events that hooks have finished writing. It also deletes ready files whose event has gone. */
export function* arrivalsIn(spool: Spool): Generator<Arrival> {
  for (const name of namesIn(spool.incoming)) {
    const [, id, pid, agent = "", event = "", isReadyFile] = INCOMING_NAME.exec(name) ?? [];
    if (!id) continue;
    const path = join(spool.incoming, `${id}.${agent}.${event}`);
    if (isReadyFile) {
      if (!fs.existsSync(path)) removeFile(`${path}.ready`);
      continue;
    }
    // Look for the ready file first, so that the size and time are those of the finished event.
    const isReady = fs.existsSync(`${path}.ready`);
    const file = unlessMissing(() => fs.statSync(path));
    if (file && (isReady || isAbandoned(Number(pid), file.mtimeMs))) {
      yield { agent, event, path, id, pid: Number(pid), writtenAt: Math.floor(file.mtimeMs), size: file.size };
    }
  }
}

/** The file's age alone would not do: on a network drive its time comes from another clock. */
function isAbandoned(pid: number, writtenAt: number): boolean {
  const ageMs = Math.abs(Date.now() - writtenAt);
  return ageMs > ABANDONED_AFTER_MS && (ageMs > ID_REUSED_AFTER_MS || !isRunning(pid));
}

/** Whether any event is here, even one that is still being written. */
export function hasIncoming(spool: Spool): boolean {
  for (const name of namesIn(spool.incoming)) if (INCOMING_NAME.test(name)) return true;
  return false;
}
