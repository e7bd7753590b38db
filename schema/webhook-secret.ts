// The webhook's secret is read apart from the other settings, so that a mistake in it never stops events from being taken.
import { Buffer } from "node:buffer";
import * as z from "zod";
import type { Settings } from "./settings.ts";

const PREFIX = "whsec_";
/** As Standard Webhooks asks. */
const KEY_BYTES = { least: 24, most: 64 };

/** `flaw` names what is wrong, without the value. A key of the wrong length is a flaw, but can still sign. */
export function readWebhookKey(settings: Settings): { key: Buffer | null; flaw: string | null } {
  const { TURNLOG_WEBHOOK_URL: url, TURNLOG_WEBHOOK_SECRET: secret } = settings;
  if (!secret)
    return { key: null, flaw: url ? "TURNLOG_WEBHOOK_SECRET must be set when TURNLOG_WEBHOOK_URL is." : null };
  const encoded = secret.slice(PREFIX.length);
  if (!secret.startsWith(PREFIX) || !z.base64().min(1).safeParse(encoded).success) {
    return { key: null, flaw: `TURNLOG_WEBHOOK_SECRET must be ${PREFIX} followed by base64.` };
  }
  const key = Buffer.from(encoded, "base64");
  const { least, most } = KEY_BYTES;
  if (key.length >= least && key.length <= most) return { key, flaw: null };
  return {
    key,
    flaw: `TURNLOG_WEBHOOK_SECRET must encode ${least} to ${most} bytes, as ${PREFIX}$(openssl rand -base64 32) does.`,
  };
}
