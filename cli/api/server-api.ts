import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { networkFromEnvironment, openTransport, type Transport } from "../../hook/send/network.ts";
import { oneLine } from "../../hook/wording.ts";
import { problemSchema } from "../../schema/api/outcomes.ts";
import type { ProblemCode } from "../../schema/problem.ts";
import { VERSION } from "../../schema/version.ts";
import { type Answer, roundTrip } from "./http.ts";
import { retryDelayMs } from "./retry-delay.ts";

/** Long enough for the largest import on a slow uplink. */
const REQUEST_TIMEOUT_MS = 5 * 60_000;
const BROKEN_CONNECTION_CODES = ["ECONNRESET", "EPIPE"];

export type Connection = { url: string; token: string };
export type ApiRequest = { method: string; path: string; body?: string; contentType?: string; timeoutMs?: number };

/** A request that did not succeed. `status` is null without an answer, and `code` unless turnlog itself refused. */
export class ApiFailure extends Error {
  readonly status: number | null;
  readonly code: ProblemCode | null;
  readonly retryAfter: string | null;

  constructor(message: string, answer?: Answer, code?: ProblemCode) {
    super(message);
    this.status = answer?.status ?? null;
    this.code = code ?? null;
    this.retryAfter = answer?.headers["retry-after"] ?? null;
  }
}

/** The operator's client for one turnlog server. */
export class ServerApi {
  readonly url: string;
  readonly #token: string;
  #transport: Transport | undefined;
  #wasReached = false;

  constructor({ url, token }: Connection) {
    this.url = url;
    this.#token = token;
  }

  /** Tries a request until it succeeds or trying again is of no use. It must be safe to repeat. */
  async send(request: ApiRequest): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.sendOnce(request);
      } catch (error) {
        if (!(error instanceof ApiFailure) || !this.#mayPass(error)) throw error;
        const delayMs = retryDelayMs(failures, error.retryAfter, Date.now());
        if (delayMs === null) throw error;
        console.error(`${error.message} Trying again in ${Math.ceil(delayMs / 1000)} s.`);
        await sleep(delayMs);
      }
    }
  }

  async sendOnce({ method, path, body, contentType, timeoutMs = REQUEST_TIMEOUT_MS }: ApiRequest): Promise<Answer> {
    const url = new URL(`${this.url}${path}`);
    const headers = {
      "user-agent": `turnlog/${VERSION}`,
      ...(this.#token && { authorization: `Bearer ${this.#token}` }),
      ...(contentType && { "content-type": contentType }),
    };
    this.#transport ??= await openTransport(url, [networkFromEnvironment()]);
    const answer = await roundTrip(this.#transport, { url, method, headers, body, timeoutMs }).catch((error) => {
      this.#wasReached ||= BROKEN_CONNECTION_CODES.includes(error.code);
      throw this.#silence(error);
    });
    this.#wasReached = true;
    if (answer.status >= 300) throw this.#refusal(answer);
    return answer;
  }

  /** An answer's JSON. A captive portal answers 200 too. */
  read<Value>(answer: Answer, schema: z.ZodType<Value>): Value {
    const { data, success } = schema.safeParse(parseJson(answer.text));
    if (!success) throw this.strangeAnswer();
    return data;
  }

  strangeAnswer(): Error {
    return new Error(`The answer from ${this.url} is not turnlog's. Check the URL, and any proxy or sign-in page.`);
  }

  #silence({ code, message }: NodeJS.ErrnoException): ApiFailure {
    const advice = this.#wasReached ? "" : " Check the URL, and that the server is running.";
    return new ApiFailure(`${this.url} did not answer${this.#route()} (${code ?? message}).${advice}`);
  }

  #refusal(answer: Answer): ApiFailure {
    const problem = problemSchema.safeParse(parseJson(answer.text)).data;
    if (problem) return new ApiFailure(oneLine(problem.detail, 1000), answer, problem.code);
    const location = answer.headers.location?.split("?")[0];
    const message = location
      ? `${this.url} redirects to ${location}, and the token never follows a redirect. Give the server's own URL.`
      : `${this.url} answered ${answer.status}${this.#route()}, in words that are not turnlog's.`;
    return new ApiFailure(message, answer);
  }

  #route(): string {
    return this.#transport?.proxyHost ? ` through the proxy ${this.#transport.proxyHost}` : "";
  }

  /** A server that has never been reached is far more often a wrong URL than an outage. */
  #mayPass({ status, code }: ApiFailure): boolean {
    if (status === null) return this.#wasReached;
    return code !== "not_configured" && (status === 408 || status === 429 || status >= 500);
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
