import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { type Answer, CLOUDFLARE_LIMITS, cloudflareLimitOf, jsonOf } from "../../hook/system/http/answer.ts";
import { HttpClient } from "../../hook/system/http/client.ts";
import type { Network } from "../../hook/system/http/network.ts";
import { upgradeAdviceOf } from "../../hook/system/http/server-version.ts";
import { oneLine } from "../../hook/system/wording.ts";
import { PROBLEM_STATUS, type ProblemCode } from "../../schema/problem.ts";
import { retryDelayMs } from "./retry-delay.ts";

/** Long enough for the largest import on a slow uplink. */
const REQUEST_TIMEOUT_MS = 5 * 60_000;
const BROKEN_CONNECTION_CODES = ["ECONNRESET", "EPIPE"];
/** A limit that is met inside a Durable Object, or by a proxy that hangs up, shows only as repeated failures. */
const FAILURES_BEFORE_SHRINKING = 3;

export type Connection = { url: string; token: string; network?: Network | undefined };
export type ApiRequest = {
  method: string;
  path: string;
  body?: string | Uint8Array;
  contentType?: string;
  /** A function is called for each attempt. */
  headers?: Record<string, string> | (() => Record<string, string>);
  timeoutMs?: number;
  /** The caller can ask for less at a time, so `send` throws `TooHeavy` where repeating would be of no use. */
  canShrink?: boolean;
};

export function jsonPost(path: string, value: object): ApiRequest {
  return { method: "POST", path, body: JSON.stringify(value), contentType: "application/json" };
}

export class TooHeavy extends Error {}

/** A request that did not succeed. `status` is null without an answer, and `code` unless turnlog itself refused. */
export class ApiFailure extends Error {
  readonly status: number | null;
  readonly code: ProblemCode | null;
  readonly retryAfter: string | null;
  /** It was refused for its size, or Cloudflare stopped it for its CPU time or memory. */
  readonly isTooHeavy: boolean;
  /** Cloudflare takes no more requests until midnight UTC. */
  readonly isOverDailyQuota: boolean;

  constructor(message: string, answer?: Answer, code?: ProblemCode) {
    super(message);
    this.status = answer?.status ?? null;
    this.code = code ?? null;
    this.retryAfter = answer?.headers["retry-after"] ?? null;
    const limit = answer && !code ? cloudflareLimitOf(answer) : null;
    this.isTooHeavy = this.status === 413 || limit === 1102;
    this.isOverDailyQuota = limit === 1027;
  }
}

/** How a command that a person waits for talks to a turnlog server. The sender has a schedule of its own. */
export class ServerApi {
  readonly url: string;
  readonly #client: HttpClient;
  readonly #log: (text: string) => void;
  #wasReached = false;

  constructor({ url, token, network }: Connection, log: (text: string) => void = console.error) {
    this.url = url;
    this.#client = new HttpClient(url, token, network);
    this.#log = log;
  }

  /** Tries a request until it succeeds or trying again is of no use. It must be safe to repeat. */
  async send(request: ApiRequest): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.sendOnce(request);
      } catch (error) {
        if (!(error instanceof ApiFailure)) throw error;
        if (request.canShrink && error.isTooHeavy) throw new TooHeavy(error.message);
        if (!this.#isWorthRetrying(error)) throw error;
        if (request.canShrink && error.status !== 429 && failures >= FAILURES_BEFORE_SHRINKING) {
          throw new TooHeavy(error.message);
        }
        const delayMs = retryDelayMs(failures, error.retryAfter, Date.now());
        if (delayMs === null) throw error;
        this.#log(`${error.message} Trying again in ${Math.ceil(delayMs / 1000)} s.`);
        await sleep(delayMs);
      }
    }
  }

  async sendOnce({ contentType, timeoutMs = REQUEST_TIMEOUT_MS, ...request }: ApiRequest): Promise<Answer> {
    const given = typeof request.headers === "function" ? request.headers() : request.headers;
    const headers = { ...given, ...(contentType && { "content-type": contentType }) };
    const answer = await this.#client.request({ ...request, headers, timeoutMs }).catch((error) => {
      this.#wasReached ||= BROKEN_CONNECTION_CODES.includes(error.code);
      throw this.#noAnswer(error);
    });
    this.#wasReached = true;
    if (answer.status >= 300) throw this.#refusal(answer);
    return answer;
  }

  /** An answer's JSON. A captive portal answers 200 too. */
  read<Value>(answer: Answer, schema: z.ZodType<Value>): Value {
    const { data, success } = schema.safeParse(jsonOf(answer));
    if (!success) throw this.strangeAnswer();
    return data;
  }

  /** The same for the laptop's file, which carries no schemas: one member shows that the answer is turnlog's. */
  readWith<Value>(answer: Answer, member: keyof Value & string): Value {
    const value = jsonOf(answer);
    if (!(member in value)) throw this.strangeAnswer();
    return value as Value;
  }

  strangeAnswer(): Error {
    return new Error(`The answer from ${this.url} is not turnlog's. Check the URL, and any proxy or sign-in page.`);
  }

  #noAnswer({ code, message }: NodeJS.ErrnoException): ApiFailure {
    const advice = this.#wasReached ? "" : " Check the URL, and that the server is running.";
    return new ApiFailure(`${this.url} did not answer${this.#client.route} (${code ?? message}).${advice}`);
  }

  #refusal(answer: Answer): ApiFailure {
    const { code, detail } = jsonOf(answer);
    if (typeof code === "string" && Object.hasOwn(PROBLEM_STATUS, code) && typeof detail === "string") {
      // An older server knows fewer routes and parameters.
      const advice = code === "not_found" || code === "invalid_parameter" ? upgradeAdviceOf(answer) : null;
      return new ApiFailure(advice ?? oneLine(detail, 1000), answer, code as ProblemCode);
    }
    const limit = cloudflareLimitOf(answer);
    if (limit) return new ApiFailure(CLOUDFLARE_LIMITS[limit], answer);
    if (answer.status === 413)
      return new ApiFailure(`A proxy in front of ${this.url} refused the request as too large (413).`, answer);
    const location = answer.headers.location?.split("?")[0];
    const message = location
      ? `${this.url} redirects to ${oneLine(location)}, and the token never follows a redirect. Give the server's own URL.`
      : `${this.url} answered ${answer.status}${this.#client.route}, in words that are not turnlog's.`;
    return new ApiFailure(message, answer);
  }

  /** A server that has never been reached is far more often a wrong URL than an outage. */
  #isWorthRetrying({ status, code, isOverDailyQuota }: ApiFailure): boolean {
    if (isOverDailyQuota) return false;
    if (status === null) return this.#wasReached;
    return code !== "not_configured" && (status === 408 || status === 429 || status >= 500);
  }
}
