import fs from "node:fs";

/** File systems that report no changes, such as NFS, are served by this alone. */
const POLL_MS = 500;

/** Calls `look` soon after any change in some folders, and at intervals besides. */
export class Watch {
  /** For a change that is in none of the folders. */
  readonly lookSoon: () => void;
  readonly #watchers: fs.FSWatcher[] = [];
  readonly #poll: NodeJS.Timeout;
  #pending: NodeJS.Timeout | undefined;
  #onLooked = (): void => {};

  constructor(folders: readonly string[], look: () => void) {
    const lookSoon = (): void => {
      // The short delay gathers a hook's several writes into one look.
      this.#pending ??= setTimeout(() => {
        this.#pending = undefined;
        look();
        this.#onLooked();
      }, 5);
    };
    this.lookSoon = lookSoon;
    this.#poll = setInterval(lookSoon, POLL_MS);
    for (const folder of folders) {
      try {
        this.#watchers.push(fs.watch(folder, lookSoon).on("error", () => {}));
      } catch {
        // An editor may have used up the user's watches.
      }
    }
  }

  /** Resolves after the next look, or after `longestMs`. */
  next(longestMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(1, Math.min(longestMs, 2 * POLL_MS)));
      this.#onLooked = (): void => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  close(): void {
    clearInterval(this.#poll);
    clearTimeout(this.#pending);
    for (const watcher of this.#watchers) watcher.close();
  }
}
