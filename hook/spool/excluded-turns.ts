// The turns that were excluded as they ran, so that no later back-fill sends them, to any server. Their history alone
// may not show why: it lacks, say, an editor window's second folder. Each is an empty file, named by a digest.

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

  /** `id` is a turn's id, or the result of `anyIn`. */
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

/**
 * The id that means "some turn of this conversation", for agents whose history names turns differently from their
 * hooks.
 */
export function anyIn(conversationId: string): string {
  return `in ${conversationId}`;
}
