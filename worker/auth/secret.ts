import { hash } from "node:crypto";

/** 192 random bits need no salt and no slow hash. */
export function hashSecret(secret: string): string {
  return hash("sha256", secret);
}
