import { hash } from "node:crypto";

/** The first 128 bits of SHA-256, in hex. Stored ids depend on this, so it can never change. */
export function digest(text: string): string {
  return hash("sha256", text).slice(0, 32);
}

export function exchangeIdOf(agent: string, generationId: string): string {
  return digest(`${agent}\n${generationId}`);
}
