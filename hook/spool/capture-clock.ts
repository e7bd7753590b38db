/** How far a run of equal times may be spread. */
const MAX_SHIFT_MS = 1000;

/**
 * A file system's clock ticks every few milliseconds, so events can share a time, and the server would then join
 * their texts in no useful order. Given files in order of capture, this gives each a later time than the one before.
 */
export class CaptureClock {
  #lastWritten = 0;
  #lastGiven = 0;

  timeOf(writtenAt: number): number {
    const isNext = writtenAt >= this.#lastWritten;
    const time = isNext ? Math.min(Math.max(writtenAt, this.#lastGiven + 1), writtenAt + MAX_SHIFT_MS) : writtenAt;
    this.#lastWritten = writtenAt;
    this.#lastGiven = time;
    return time;
  }
}
