import { counted } from "../../hook/wording.ts";
import { LIMITS } from "../../schema/limits.ts";

/** One heavy stretch of lines must not slow all the rest, and a lasting limit must not be met at every other request. */
const SUCCESSES_BEFORE_GROWING = 10;

/** How many lines to send or ask for in one request. It halves when a request is too heavy, and slowly grows back. */
export class BatchSize {
  lines: number = LIMITS.importLines;
  #successes = 0;

  /** Returns what to tell the user. */
  shrinkBelow(failedLines: number): string {
    this.lines = Math.ceil(failedLines / 2);
    this.#successes = 0;
    return `Trying ${counted(this.lines, "line")} at a time.`;
  }

  noteSuccess(): void {
    if (++this.#successes % SUCCESSES_BEFORE_GROWING === 0) this.lines = Math.min(2 * this.lines, LIMITS.importLines);
  }
}
