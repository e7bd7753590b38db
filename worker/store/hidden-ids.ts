// Hides ids that would confirm a guess at a secret: see worker/core/twins/hidden-id.ts. Rows of release 0.2.0 can have them.
// Those are renamed when they are next read or written, or else by the housekeeper.
import { ownSubject } from "../core/erasures.ts";
import { type Turn, userOf } from "../core/merge/turn.ts";
import { exchangeIdOf } from "../core/text/digest.ts";
import { exposedIds, hasIdToHide, hideId, withHiddenIds } from "../core/twins/hidden-id.ts";
import type { Objects } from "./objects.ts";

/** `isErased` says that it was erased under the id that it came with. */
export type Hidden = { turn: Turn; isErased: boolean };

export class HiddenIds {
  readonly #objects: Objects;
  #key: string | undefined;

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  async key(): Promise<string> {
    this.#key ??= await this.#objects.directory.readIdKey();
    return this.#key;
  }

  /** Gives the turns as they are to be stored, and first renames what is stored under their exposed ids. */
  async hide(turns: readonly Turn[]): Promise<Hidden[]> {
    if (!turns.some(hasIdToHide)) return turns.map((turn) => ({ turn, isErased: false }));
    const key = await this.key();
    const subjectsOf = (turn: Turn): string[] =>
      exposedIds(turn)
        .map((id) => exchangeIdOf(turn.agent, id))
        .flatMap((id) => [id, ownSubject(id, userOf(turn))]);
    const erasures = await this.#objects.directory.readErasures(turns.flatMap(subjectsOf));
    await this.rename(turns);
    return turns.map((turn) => ({
      turn: withHiddenIds(turn, key),
      isErased: subjectsOf(turn).some((subject) => subject in erasures),
    }));
  }

  /** Renames the rows that have any of these turns' exposed ids. Says whether there were such ids. */
  async rename(turns: readonly Turn[]): Promise<boolean> {
    const { directory } = this.#objects;
    const exposed = turns.filter((turn) => exposedIds(turn).length > 0);
    for (const [conversationId, own] of Map.groupBy(exposed, ({ facts }) => facts.conversation_id?.value ?? null)) {
      const key = await this.key();
      const renames = own.flatMap((turn) =>
        exposedIds(turn).map((from) => ({ agent: turn.agent, from, to: hideId(from, key) })),
      );
      for (const { number } of await directory.volumes(conversationId ?? undefined)) {
        const volume = this.#objects.volume(number);
        const found = await volume.findRenamed(conversationId, renames);
        if (found.length === 0) continue;
        await directory.recordAliases(
          found.filter(({ id, target }) => id !== target),
          number,
        );
        await volume.rename(
          found.map(({ id }) => id),
          renames,
        );
      }
    }
    return exposed.length > 0;
  }
}
