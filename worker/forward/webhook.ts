import { createHmac } from "node:crypto";
import { Problem } from "../../schema/problem.ts";
import { SECOND } from "../../schema/time.ts";
import { readWebhookKey } from "../../schema/webhook-secret.ts";
import type { Target } from "./target.ts";

const GONE = 410;

/** Standard Webhooks: https://www.standardwebhooks.com */
export const webhook: Target = {
  name: "webhook",
  takesUpdates: true,
  isPermanent: (status) => status === GONE,
  flawIn: (settings) => readWebhookKey(settings).flaw,
  stopping: { status: GONE, urlIn: (settings) => settings.TURNLOG_WEBHOOK_URL },
  configure(settings) {
    const url = settings.TURNLOG_WEBHOOK_URL;
    if (!url) return null;
    return ({ exchange, digest, isUpdate }) => {
      const { key, flaw } = readWebhookKey(settings);
      if (!key) throw new Problem("not_configured", String(flaw));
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
