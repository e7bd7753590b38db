// A fork or a duplicate copies turns into another source, and not always under their ids. This remembers which source
// had each turn first. Each agent has a file of lines with two digests: one of a turn, and one of its source's name.
import fs from "node:fs";
import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import type { Spool } from "../spool/layout.ts";
import { makePrivateDir, readIfPossible } from "../system/disk/files.ts";
import type { ReadTurn } from "./link.ts";

export class Originals {
  readonly #folder: string;
  readonly #byAgent = new Map<string, { holders: Map<string, string>; unsaved: string }>();

  constructor(spool: Spool) {
    this.#folder = spool.originals;
  }

  /** Notes that this source has the turn, unless another had it first. Returns whether this one holds it. */
  claim({ turn, source }: ReadTurn): boolean {
    const known = this.#byAgent.get(turn.agent) ?? { holders: this.#load(turn.agent), unsaved: "" };
    this.#byAgent.set(turn.agent, known);
    // An agent may move a source into an archive, or compress it.
    const own = shortDigest(`${source.conversationId} ${source.name.replace(/^.*[\\/]|\.zst$/g, "")}`);
    const keys = [shortDigest(turn.generation_id), ...turn.contentKeys];
    if (keys.some((key) => (known.holders.get(key) ?? own) !== own)) return false;
    for (const key of keys.filter((each) => !known.holders.has(each))) {
      known.holders.set(key, own);
      known.unsaved += `${key} ${own}\n`;
    }
    return true;
  }

  save(): void {
    for (const [agent, known] of this.#byAgent) {
      if (known.unsaved === "") continue;
      makePrivateDir(this.#folder);
      fs.appendFileSync(join(this.#folder, agent), known.unsaved, { mode: 0o600 });
      known.unsaved = "";
    }
  }

  #load(agent: string): Map<string, string> {
    const lines = String(readIfPossible(join(this.#folder, agent)) ?? "").matchAll(/(\w{16}) (\w{16})$/gm);
    return new Map(Array.from(lines, ([, key = "", holder = ""]) => [key, holder]));
  }
}
