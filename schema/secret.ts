/** The form of every token that turnlog makes. The prefix lets redaction, and secret scanners, know one on sight. */
export const SECRET_SHAPE = /turnlog_[0-9a-f]{48}/;

const WHOLE_SECRET = new RegExp(`^${SECRET_SHAPE.source}$`);

export function newSecret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return `turnlog_${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

export function looksLikeSecret(text: string): boolean {
  return WHOLE_SECRET.test(text);
}
