import { counted } from "../../hook/wording.ts";

/** A log gets a line now and then; a terminal's one line is rewritten in place. */
const LOG_INTERVAL_MS = 5000;

/** Progress on stderr, since stdout may carry the export. */
export class Progress {
  #loggedAt = Date.now();

  show(text: string): void {
    // The cursor goes back to the line's start, so that any message that follows covers it.
    if (process.stderr.isTTY) process.stderr.write(`\x1b[K${text}\r`);
    else if (Date.now() - this.#loggedAt >= LOG_INTERVAL_MS) this.log(text);
  }

  log(text: string): void {
    this.#loggedAt = Date.now();
    console.error(process.stderr.isTTY ? `\x1b[K${text}` : text);
  }
}

export function describeAmount(lines: number, bytes: number): string {
  return `${counted(lines, "line")} (${(bytes / 1e6).toFixed(1)} MB)`;
}
