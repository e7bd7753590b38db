import { hash } from "node:crypto";

/** The first 128 bits of SHA-256, in hex. Stored ids depend on this, so it can never change. */
export function digest(text: string): string {
  return hash("sha256", text).slice(0, 32);
}

const REMEMBERED_NAMES = 2000;
const nameDigests = new Map<string, string>();

/** `digest` for ids and names, of which each turn asks for the same few dozens of times. */
export function nameDigest(name: string): string {
  const known = nameDigests.get(name);
  if (known) return known;
  if (nameDigests.size >= REMEMBERED_NAMES) nameDigests.clear();
  const made = digest(name);
  nameDigests.set(name, made);
  return made;
}

export function exchangeIdOf(agent: string, generationId: string): string {
  return nameDigest(`${agent}\n${generationId}`);
}

/** For tokens. Their 192 random bits need no salt and no slow hash. */
export function hashSecret(secret: string): string {
  return hash("sha256", secret);
}
