import { createHash } from "node:crypto";

/** The first 128 bits of SHA-256, in hex. Stored ids depend on this, so it can never change. */
export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

export function exchangeIdOf(agent: string, generationId: string): string {
  return digest(`${agent}\n${generationId}`);
}
