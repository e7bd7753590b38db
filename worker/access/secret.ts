import { hash, randomBytes } from "node:crypto";

/** The prefix lets redaction, and secret scanners, know one on sight. */
export function newSecret(): string {
  return `turnlog_${randomBytes(24).toString("hex")}`;
}

export function looksLikeSecret(text: string): boolean {
  return /^turnlog_[0-9a-f]{48}$/.test(text);
}

/** 192 random bits need no salt and no slow hash. */
export function hashSecret(secret: string): string {
  return hash("sha256", secret);
}
