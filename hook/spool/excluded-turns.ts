// A turn's history does not show all that its hooks did, such as a window's second root. So a turn that is excluded as it
// runs is marked for good, whichever server it was for. A mark is an empty file, named by a digest.

import fs from "node:fs";
import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import { makePrivateDir, tryToWrite } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";
import { allSpools, type Spool } from "./layout.ts";

export class ExcludedTurns {
  readonly #own: string;
  readonly #folders: string[];
  readonly #added = new Set<string>();

  constructor(home: Home, spool: Spool) {
    this.#own = spool.excludedTurns;
    const all = new Set([spool, ...allSpools(home)].map(({ excludedTurns }) => excludedTurns));
    this.#folders = [...all].filter((folder) => fs.existsSync(folder));
  }

  /** `id` is a turn's, or `anyIn` a conversation. */
  has(agent: string, id: string): boolean {
    if (this.#folders.length + this.#added.size === 0) return false;
    const name = shortDigest(`${agent} ${id}`);
    return this.#added.has(name) || this.#folders.some((folder) => fs.existsSync(join(folder, name)));
  }

  add(agent: string, id: string): void {
    if (this.has(agent, id)) return;
    const name = shortDigest(`${agent} ${id}`);
    this.#added.add(name);
    tryToWrite(() => {
      makePrivateDir(this.#own);
      fs.writeFileSync(join(this.#own, name), "", { mode: 0o600 });
    });
  }
}

/** Stands for a turn of this conversation that its history knows by another id. */
export function anyIn(conversationId: string): string {
  return `in ${conversationId}`;
}
