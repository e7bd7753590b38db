import type { IncomingMessage } from "node:http";
import type { Identity } from "../../schema/api/token.ts";
import { VERSION } from "../../schema/version.ts";
import type { Config } from "../config.ts";
import { errorCode, errorMessage } from "../disk/files.ts";
import { oneLine } from "../wording.ts";
import { type Network, networkFromEnvironment, openTransport, type Transport } from "./network.ts";
import { parseServerUrl } from "./server-url.ts";
import { type Answer, type Failure, failureOf, jsonOf, judge, type Verdict } from "./verdict.ts";

const TIMEOUT_MS = 10_000;
/** The slowest upload that is waited for. */
const BYTES_PER_MS = 25;
const LONGEST_ANSWER_BYTES = 64 * 1024;
const UNREACHED_CODES = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ENETUNREACH", "EHOSTUNREACH"];
const FORGET_PROXY = 'To forget a saved proxy, run "HTTPS_PROXY= ALL_PROXY= turnlog install".';

export type Destination = Pick<Config, "url" | "token" | "sender_id" | "user" | "network">;
export type Posting = { bytes: Uint8Array; agent: string; capturedAt: number; backlog: number };

/** The laptop's two requests. Neither throws, and neither follows a redirect. */
export class Connection {
  readonly #destination: Destination;
  readonly #networks: Network[];
  readonly #closing = new AbortController();
  #transport: Promise<Transport> | undefined;

  constructor(destination: Destination) {
    this.#destination = destination;
    this.#networks = [destination.network, networkFromEnvironment()];
  }

  async post({ bytes, agent, capturedAt, backlog }: Posting): Promise<Verdict> {
    const { sender_id, user } = this.#destination;
    const headers = {
      "content-type": "application/json",
      "turnlog-captured-at": new Date(capturedAt).toISOString(),
      "turnlog-sender": `id=${sender_id}; version=${VERSION}; backlog=${backlog}`,
      ...(user && { "turnlog-user": user.replace(/[^ -$&-~]+/g, encodeURIComponent) }),
    };
    const answer = await this.#call(`/v1/events?agent=${agent}`, headers, bytes);
    return "kind" in answer ? answer : judge(answer, Date.now());
  }

  async identify(): Promise<Identity | Failure> {
    const answer = await this.#call("/v1/whoami", {});
    if ("kind" in answer) return answer;
    const identity = jsonOf(answer);
    const isIdentity = answer.status === 200 && typeof identity.scope === "string" && "id" in identity;
    return isIdentity ? (identity as Identity) : failureOf(answer, Date.now());
  }

  /** Also ends any request that is under way. */
  close(): void {
    this.#closing.abort();
    this.#transport?.then(({ agent }) => agent.destroy()).catch(() => {});
  }

  async #call(path: string, headers: Record<string, string>, body?: Uint8Array): Promise<Answer | Failure> {
    const { url, token } = this.#destination;
    const timeoutMs = Math.round(TIMEOUT_MS + (body?.length ?? 0) / BYTES_PER_MS);
    let route = url;
    let giveUp = (): void => {};
    const timer = setTimeout(() => giveUp(), timeoutMs);
    const onClose = (): void => giveUp();
    this.#closing.signal.addEventListener("abort", onClose);
    try {
      const target = new URL(parseServerUrl(url) + path);
      this.#transport ??= openTransport(target, this.#networks);
      const { agent, request, proxyHost } = await this.#transport;
      if (proxyHost) route += ` through the proxy ${proxyHost}`;
      this.#closing.signal.throwIfAborted();
      return await new Promise<Answer>((resolve, reject) => {
        const sent = { ...headers, authorization: `Bearer ${token}`, "user-agent": `turnlog/${VERSION}` };
        const call = request(target, { agent, method: body ? "POST" : "GET", headers: sent });
        // A request that still waits for a proxy's tunnel reports nothing when destroyed.
        giveUp = (): void => {
          reject(new Error(`no answer in ${Math.round(timeoutMs / 1000)} s`));
          call.destroy();
        };
        call.on("response", (response) => readAnswer(response).then(resolve, reject));
        call.on("error", reject).end(body);
      });
    } catch (error) {
      return unreachable(route, route !== url, error);
    } finally {
      clearTimeout(timer);
      this.#closing.signal.removeEventListener("abort", onClose);
    }
  }
}

async function readAnswer(response: IncomingMessage): Promise<Answer> {
  let body = "";
  for await (const text of response.setEncoding("utf8")) {
    body += text;
    if (body.length > LONGEST_ANSWER_BYTES) break;
  }
  const { "content-type": contentType = "", "retry-after": retryAfter, location } = response.headers;
  return { status: response.statusCode ?? 0, contentType, retryAfter, location, body };
}

function unreachable(route: string, isProxied: boolean, error: unknown): Failure {
  const code = errorCode(error) ?? "";
  const isCertificate = /CERT|SIGNATURE/.test(code);
  const mend = isCertificate
    ? 'If your network has its own certificate authority, set NODE_EXTRA_CA_CERTS to its file and run "turnlog install".'
    : `Check the URL, the network, and that the server is running.${isProxied ? ` ${FORGET_PROXY}` : ""}`;
  const cause = `Could not reach ${route} (${oneLine(errorMessage(error) || code)}). ${mend}`;
  return { kind: "failed", cause, isGeneral: isCertificate || UNREACHED_CODES.includes(code), retryAfterMs: null };
}
