import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type * as z from "zod";
import { decode } from "../../schema/decode.ts";
import { problemOf, tooLarge } from "../core/problems.ts";
import { withDeadline } from "../timing.ts";

export const SMALL_BODY_BYTES = 1024 * 1024;

const DISCARD_BYTES = 64 * 1024 * 1024;
const DISCARD_MS = 500;

export function limitBody(maxSize: number): MiddlewareHandler {
  return bodyLimit({ maxSize, onError: () => Promise.reject(tooLarge(maxSize)) });
}

/** Reads the body as JSON whatever its Content-Type, so that `curl -d` works. */
export async function readJson<Body>({ req }: Context, schema: z.ZodType<Body>): Promise<Body> {
  const { data, error } = schema.safeParse(decode(await req.raw.bytes()).payload);
  if (error) throw problemOf("invalid_parameter", error);
  return data;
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
