const LATEST_IDS = 100;

/** Tells a record that an agent wrote again from a new one, by the end of its id. */
export class SeenIds {
  readonly #all: Set<string>;
  #latest: string[];

  /** `latest` is from an earlier reading, which this one goes on from. */
  constructor(latest: string) {
    this.#latest = latest.split(" ");
    this.#all = new Set(this.#latest);
  }

  /** Remembers the id, and says whether it was there already. */
  isRepeat(id: string | null): boolean {
    const end = id?.slice(-16);
    if (end === undefined) return false;
    if (this.#all.has(end)) return true;
    this.#all.add(end);
    this.#latest.push(end);
    return false;
  }

  /**
   * To save in a cursor: the recent ids, which are those that agents repeat. The last is left out, since it is that of
   * the cursor's own record, which will be read again.
   */
  get latest(): string {
    this.#latest = this.#latest.slice(-LATEST_IDS);
    return this.#latest.slice(0, -1).join(" ");
  }
}
