const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 2000;
const CLEAR_LINE = "\x1b[K";

/** Progress on stderr. A terminal's one line is rewritten in place, and a log gets a line now and then. */
export class Progress {
  #shownAt = performance.now();

  /** May be called for every item, since it skips a text that comes too soon after the last. */
  update(text: string): void {
    const intervalMs = process.stderr.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS;
    if (performance.now() - this.#shownAt >= intervalMs) this.show(text);
  }

  show(text: string): void {
    this.#shownAt = performance.now();
    // The cursor goes back to the line's start, so that any message that follows covers it.
    process.stderr.write(process.stderr.isTTY ? `${CLEAR_LINE}${text}\r` : `${text}\n`);
  }

  /** Writes a line that stays. */
  log(text: string): void {
    this.clear();
    console.error(text);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}
