import { randomBytes } from "node:crypto";

/** In the form of every turnlog token, so that redaction knows it in a prompt. */
export function newAdminToken(): string {
  return `turnlog_${randomBytes(24).toString("hex")}`;
}
