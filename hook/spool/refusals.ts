import fs from "node:fs";
import { join } from "node:path";
import { asObject } from "../agents/kit/values.ts";
import { asJsonFile, readJson, removeFile, tryToWrite } from "../system/disk/files.ts";
import { type Entry, entriesIn, moveEntry, nameOf } from "./entry.ts";
import type { Spool } from "./layout.ts";

export type Refusal = { code: string; detail: string };

export function setAside(spool: Spool, entry: Entry, { code, detail }: Refusal): void {
  const path = join(spool.refused, nameOf(entry));
  moveEntry(entry, spool.queue, spool.refused);
  tryToWrite(() => fs.writeFileSync(`${path}.cause`, asJsonFile({ code, detail }), { mode: 0o600 }));
}

export function removeRefused(spool: Spool, entry: Entry): void {
  const path = join(spool.refused, nameOf(entry));
  removeFile(path);
  removeFile(`${path}.cause`);
}

/** Takes the refused events back, into the queue or another of the spool's folders. */
export function moveRefused(spool: Spool, to: string): void {
  for (const entry of entriesIn(spool.refused)) {
    moveEntry(entry, spool.refused, to);
    removeRefused(spool, entry);
  }
}

/** The refused events by code. Where their details differ, one stands as an example. */
export function tallyRefusals(spool: Spool): (Refusal & { count: number })[] {
  const tallies = new Map<string, Refusal & { count: number; isMixed: boolean }>();
  for (const entry of entriesIn(spool.refused)) {
    const refusal = readCause(join(spool.refused, `${nameOf(entry)}.cause`));
    const tally = tallies.get(refusal.code) ?? { ...refusal, count: 0, isMixed: false };
    tally.count++;
    tally.isMixed ||= refusal.detail !== tally.detail;
    tallies.set(refusal.code, tally);
  }
  return [...tallies.values()].map(({ code, detail, count, isMixed }) => ({
    code,
    detail: isMixed ? `The details differ, and each is in a .cause file. One is: ${detail}` : detail,
    count,
  }));
}

function readCause(path: string): Refusal {
  const { code = "unknown", detail = "The cause was not kept." } = asObject(readJson(path)) as Partial<Refusal>;
  return { code, detail };
}
