import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { SECOND } from "../../schema/time.ts";
import type { Target } from "./target.ts";

/** Standard Webhooks: https://www.standardwebhooks.com */
export const webhook: Target = {
  name: "webhook",
  takesUpdates: true,
  isPermanent: (status) => status === 410,
  configure({ TURNLOG_WEBHOOK_URL: url, TURNLOG_WEBHOOK_SECRET: secret }) {
    if (!url || !secret) return null;
    const key = Buffer.from(secret.slice("whsec_".length), "base64");
    return ({ exchange, digest, isUpdate }) => {
      const type = isUpdate ? "exchange.updated" : "exchange.completed";
      const body = JSON.stringify({ type, timestamp: exchange.responded_at, data: exchange });
      const id = `msg_${digest}`;
      const timestamp = String(Math.floor(Date.now() / SECOND));
      const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
      return {
        url,
        body,
        headers: { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": `v1,${signature}` },
      };
    };
  },
};
