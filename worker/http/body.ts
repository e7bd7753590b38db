import { Buffer } from "node:buffer";
import { Problem } from "../../schema/problem.ts";
import { withDeadline } from "../timing.ts";

const DISCARD_BYTES = 64 * 1024 * 1024;
const DISCARD_MS = 500;

export function tooLarge(maxBytes: number): Problem {
  return new Problem("too_large", `The body is larger than ${maxBytes / 1024 / 1024} MiB. Send less at a time.`);
}

/** Counts while reading, since a chunked request declares no length. */
export async function readBody(request: Request, maxBytes: number): Promise<Uint8Array> {
  const declared = request.headers.get("content-length");
  if (Number(declared) > maxBytes) throw tooLarge(maxBytes);
  // HTTP holds a body to its declared length, and one read makes no second copy.
  if (declared !== null) return request.bytes();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * Reads past what is left of a refused body, for a moment. Answering sooner closes the connection under a client that
 * is still writing, which then sees a broken pipe and not the refusal.
 */
export async function discardBody({ body, headers }: Request): Promise<void> {
  if (!body || body.locked || Number(headers.get("content-length")) > DISCARD_BYTES) return;
  const reader = body.getReader({ mode: "byob" });
  const drain = async (): Promise<void> => {
    let buffer = new ArrayBuffer(256 * 1024);
    for (let size = 0; size <= DISCARD_BYTES; ) {
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      size += value.length;
      buffer = value.buffer;
    }
  };
  await withDeadline(drain(), DISCARD_MS).catch(() => reader.cancel().catch(() => {}));
}
