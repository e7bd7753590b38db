import type { IncomingHttpHeaders } from "node:http";
import { isJsonObject, type JsonObject } from "../../../schema/decode.ts";

export type Answer = { status: number; headers: IncomingHttpHeaders; text: string };

/** The limits at which Cloudflare answers in the Worker's place, by its error code. */
export const CLOUDFLARE_LIMITS = {
  1102:
    "Cloudflare stopped the Worker at its CPU or memory limit (error 1102). " +
    "The free plan allows 10 ms of CPU a request: whoever runs the server should move it to Workers Paid.",
  1027:
    "The Cloudflare account has used up the free plan's requests for today (error 1027). " +
    "They return at midnight UTC, or at once if whoever runs the server moves it to Workers Paid.",
};

/** Cloudflare gives the code as plain text, in a web page or in JSON, depending on the client. */
const CLOUDFLARE_CODE = /(?:\berror(?: code)?:? |cf-error-code[^>]{0,40}>\s*|"error_code":\s*"?)(1102|1027)\b/i;

export function cloudflareLimitOf(answer: Answer): keyof typeof CLOUDFLARE_LIMITS | null {
  if (answer.status < 400) return null;
  const code = CLOUDFLARE_CODE.exec(answer.text)?.[1];
  return code ? (Number(code) as keyof typeof CLOUDFLARE_LIMITS) : null;
}

/** Empty unless the answer is a JSON object. */
export function jsonOf({ text }: Answer): JsonObject {
  try {
    const value: unknown = JSON.parse(text);
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}
