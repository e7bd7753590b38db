import type { IncomingMessage } from "node:http";
import { VERSION } from "../../../schema/version.ts";
import { homeAt } from "../home.ts";
import { wakeLocalServer } from "../local-server.ts";
import type { Answer } from "./answer.ts";
import { type Network, networkFromEnvironment, openTransport, type Transport } from "./network.ts";

export type HttpRequest = {
  method: string;
  /** With its query, below the server's URL. */
  path: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  timeoutMs: number;
  /** The rest of a longer answer is not read. */
  maxAnswerCharacters?: number;
};

/**
 * Every request from the laptop or the CLI to a turnlog server. Unlike `fetch`, it honours proxies and extra
 * certificates, and follows no redirect, so the token goes nowhere else. It tries once; retrying is the caller's.
 */
export class HttpClient {
  readonly #url: string;
  readonly #token: string;
  readonly #networks: Network[];
  readonly #closing = new AbortController();
  #proxyHost: string | null = null;
  #transport: Promise<Transport> | undefined;

  /** This process's proxy and certificate variables are added to the saved ones. */
  constructor(url: string, token: string, savedNetwork: Network = {}) {
    this.#url = url;
    this.#token = token;
    this.#networks = [savedNetwork, networkFromEnvironment()];
  }

  /** Resolves with any answer, whatever its status, and rejects when there is none. */
  async request({ method, path, headers, body, timeoutMs, maxAnswerCharacters }: HttpRequest): Promise<Answer> {
    const target = new URL(this.#url + path);
    await wakeLocalServer(homeAt(), this.#url);
    this.#transport ??= openTransport(target, this.#networks);
    const { agent, request, proxyHost } = await this.#transport;
    this.#proxyHost = proxyHost;
    this.#closing.signal.throwIfAborted();
    const authorization = this.#token ? { authorization: `Bearer ${this.#token}` } : {};
    const allHeaders = { ...headers, ...authorization, "user-agent": `turnlog/${VERSION}` };
    const call = request(target, { agent, method, headers: allHeaders });
    let giveUp = (): void => {};
    const answer = new Promise<Answer>((resolve, reject) => {
      // A request that still waits for a proxy's tunnel reports nothing when destroyed.
      giveUp = (): void => {
        reject(new Error(`no answer in ${Math.round(timeoutMs / 1000)} s`));
        call.destroy();
      };
      call.on("error", reject).on("response", (response) => {
        // A server may refuse a large body and hang up before it is all sent. Its answer is what counts then.
        call.off("error", reject).on("error", () => {});
        readAnswer(response, maxAnswerCharacters).then(resolve, reject);
      });
    });
    const timer = setTimeout(giveUp, timeoutMs);
    this.#closing.signal.addEventListener("abort", giveUp);
    call.end(body);
    return answer.finally(() => {
      clearTimeout(timer);
      this.#closing.signal.removeEventListener("abort", giveUp);
    });
  }

  /** For messages: " through the proxy HOST", or nothing. */
  get route(): string {
    return this.#proxyHost ? ` through the proxy ${this.#proxyHost}` : "";
  }

  /** Also ends any request that is under way. */
  close(): void {
    this.#closing.abort();
    this.#transport?.then(({ agent }) => agent.destroy()).catch(() => {});
  }
}

async function readAnswer(response: IncomingMessage, maxCharacters = Number.POSITIVE_INFINITY): Promise<Answer> {
  let text = "";
  for await (const piece of response.setEncoding("utf8")) {
    text += piece;
    if (text.length > maxCharacters) break;
  }
  return { status: response.statusCode ?? 0, headers: response.headers, text };
}
