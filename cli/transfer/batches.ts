import { LIMITS } from "../../schema/limits.ts";
import type { Line } from "./read-lines.ts";

/** Groups lines into the largest requests that the server takes. A line above the body's limit goes alone. */
export async function* inBatches(lines: AsyncIterable<Line>): AsyncGenerator<Line[]> {
  let batch: Line[] = [];
  let batchBytes = 0;
  for await (const line of lines) {
    const lineBytes = Buffer.byteLength(line.text) + "\n".length;
    if (batch.length === LIMITS.importLines || (batch.length > 0 && batchBytes + lineBytes > LIMITS.bodyBytes)) {
      yield batch;
      batch = [];
      batchBytes = 0;
    }
    batch.push(line);
    batchBytes += lineBytes;
  }
  if (batch.length > 0) yield batch;
}
