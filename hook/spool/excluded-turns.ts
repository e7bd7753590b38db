// An agent can change folder in the middle of a turn, so a turn is remembered once one of its events is excluded.
// Each is an empty file, named by a digest of the turn's agent and id.
import fs from "node:fs";
import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import { makePrivateDir, namesIn, removeFile, removeIfEmpty, unlessMissing } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

/** Far longer than a turn lasts, even one that is left waiting over a holiday. */
const KEPT_MS = 30 * 24 * 60 * 60_000;

export class ExcludedTurns {
  readonly #folder: string;
  readonly #names = new Set<string>();

  /** Also forgets the old ones. */
  constructor(spool: Spool) {
    this.#folder = spool.excludedTurns;
    for (const name of namesIn(this.#folder)) {
      const path = join(this.#folder, name);
      if (Date.now() - (unlessMissing(() => fs.statSync(path).mtimeMs) ?? 0) > KEPT_MS) removeFile(path);
      else this.#names.add(name);
    }
    if (this.#names.size === 0) removeIfEmpty(this.#folder);
  }

  has(agent: string, generationId: string): boolean {
    return this.#names.has(shortDigest(`${agent} ${generationId}`));
  }

  /** Whether any event of the conversation was excluded. Turns that are read from its transcript may have no id to ask by. */
  hasConversation(agent: string, conversationId: string): boolean {
    return this.has(agent, `in ${conversationId}`);
  }

  addConversation(agent: string, conversationId: string): void {
    this.add(agent, `in ${conversationId}`);
  }

  add(agent: string, generationId: string): void {
    const name = shortDigest(`${agent} ${generationId}`);
    this.#names.add(name);
    try {
      makePrivateDir(this.#folder);
      fs.writeFileSync(join(this.#folder, name), "", { mode: 0o600 });
    } catch {
      // A full disk must not stop the sending that frees it. This process still remembers the turn.
    }
  }
}
