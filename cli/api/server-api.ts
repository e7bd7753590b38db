import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { problemSchema } from "../../schema/api/outcomes.ts";
import type { ProblemCode } from "../../schema/problem.ts";
import { retryDelayMs } from "./retry-delay.ts";

/** Long enough for the largest import on a slow uplink. */
const REQUEST_TIMEOUT_MS = 5 * 60_000;

export type Connection = { url: string; token: string };
export type ApiRequest = { method: string; path: string; body?: string; contentType?: string; timeoutMs?: number };
export type Answer = { headers: Headers; text: string };

/** A request that did not succeed. `status` is null without an answer, and `code` unless turnlog itself refused. */
export class ApiFailure extends Error {
  readonly status: number | null;
  readonly code: ProblemCode | null;
  readonly retryAfter: string | null;

  constructor(message: string, response?: Response, code?: ProblemCode) {
    super(message);
    this.status = response?.status ?? null;
    this.code = code ?? null;
    this.retryAfter = response?.headers.get("retry-after") ?? null;
  }
}

/** The operator's client for one turnlog server. */
export class ServerApi {
  readonly url: string;
  readonly #token: string;
  #hasAnswered = false;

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
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${this.url}${path}`, {
        method,
        body,
        headers: {
          ...(this.#token && { authorization: `Bearer ${this.#token}` }),
          ...(contentType && { "content-type": contentType }),
        },
        redirect: "manual",
        signal: AbortSignal.timeout(timeoutMs),
      });
      this.#hasAnswered = true;
      text = await response.text();
    } catch (error) {
      const advice = this.#hasAnswered ? "" : " Check the URL, and that the server is running.";
      throw new ApiFailure(`${this.url} did not answer (${networkCause(error as Error)}).${advice}`);
    }
    if (!response.ok) throw this.#refusal(response, text);
    return { headers: response.headers, text };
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

  #refusal(response: Response, text: string): ApiFailure {
    const problem = problemSchema.safeParse(parseJson(text)).data;
    if (problem) return new ApiFailure(problem.detail, response, problem.code);
    const location = response.headers.get("location")?.split("?")[0];
    const message = location
      ? `${this.url} redirects to ${location}, and the token never follows a redirect. Give the server's own URL.`
      : `${this.url} answered ${response.status}, in words that are not turnlog's.`;
    return new ApiFailure(message, response);
  }

  /** Silence at the very first request is far more often a wrong URL than an outage. */
  #mayPass({ status, code }: ApiFailure): boolean {
    if (status === null) return this.#hasAnswered;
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

function networkCause(error: Error): string {
  const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
  return typeof code === "string" ? code : message;
}
