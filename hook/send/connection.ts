import type { Identity } from "../../schema/api/token.ts";
import { MASKS_HEADER, stampOfMasks } from "../../schema/lines/masks.ts";
import { VERSION } from "../../schema/version.ts";
import type { Spool } from "../spool/layout.ts";
import { readMasks, saveMasks } from "../spool/masks.ts";
import type { Config } from "../system/config.ts";
import { errorCode, errorMessage } from "../system/disk/files.ts";
import { type Answer, jsonOf } from "../system/http/answer.ts";
import { HttpClient } from "../system/http/client.ts";
import { parseServerUrl } from "../system/http/server-url.ts";
import { upgradeAdviceOf } from "../system/http/server-version.ts";
import { machineName } from "../system/machine.ts";
import { oneLine } from "../system/wording.ts";
import { BatchLimit, type Posting } from "./batch.ts";
import { type BatchVerdict, type Failure, failureOf, judge, judgeBatch, type Verdict } from "./verdict.ts";

const TIMEOUT_MS = 10_000;
/** The slowest upload that is waited for. */
const BYTES_PER_MS = 25;
const LONGEST_ANSWER_CHARACTERS = 256 * 1024;
const UNREACHED_CODES = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ENETUNREACH", "EHOSTUNREACH"];
const FORGET_PROXY = 'To forget a saved proxy, run "HTTPS_PROXY= ALL_PROXY= turnlog install".';

export type Destination = Pick<Config, "url" | "token" | "sender_id" | "user" | "network">;
export type ServerCheck = Identity & { upgradeAdvice: string | null };

/** The laptop's requests. None throws, and none follows a redirect. */
export class Connection {
  readonly batchLimit = new BatchLimit();
  readonly #destination: Destination;
  readonly #spool: Spool | undefined;
  #client: HttpClient | undefined;
  #masksStamp: string | undefined;

  /** With a spool, it also updates that spool's copy of the server's redaction masks whenever they change. */
  constructor(destination: Destination, spool?: Spool) {
    this.#destination = destination;
    this.#spool = spool;
  }

  /** `backlog` counts the events that wait besides those in the request. */
  async post({ bytes, agent, capturedAt }: Posting, backlog: number): Promise<Verdict> {
    const headers = {
      ...senderHeaders(this.#destination, backlog),
      "turnlog-captured-at": new Date(capturedAt).toISOString(),
    };
    const answer = await this.#call(`/v1/events?agent=${agent}`, headers, bytes);
    return "kind" in answer ? answer : judge(answer, Date.now());
  }

  async postBatch(body: Buffer, events: number, backlog: number): Promise<BatchVerdict> {
    const headers = senderHeaders(this.#destination, backlog);
    headers["turnlog-sender"] += `; batch=${events}`;
    const answer = await this.#call("/v1/events/batch", headers, body);
    return "kind" in answer ? answer : judgeBatch(answer, events, Date.now());
  }

  async identify(): Promise<ServerCheck | Failure> {
    const answer = await this.#call("/v1/whoami", {});
    if ("kind" in answer) return answer;
    const identity = jsonOf(answer);
    const isIdentity = answer.status === 200 && typeof identity.scope === "string" && "id" in identity;
    return isIdentity
      ? { ...(identity as Identity), upgradeAdvice: upgradeAdviceOf(answer) }
      : failureOf(answer, Date.now());
  }

  /** Also ends any request that is under way. */
  close(): void {
    this.#client?.close();
  }

  async #updateMasks(stamp: string): Promise<void> {
    if (!this.#spool || stamp === this.#masksStamp) return;
    this.#masksStamp = stamp;
    if (stamp === stampOfMasks(readMasks(this.#spool))) return;
    const identity = await this.identify();
    if (!("kind" in identity)) saveMasks(this.#spool, identity.masks);
  }

  async #call(path: string, headers: Record<string, string>, body?: Uint8Array): Promise<Answer | Failure> {
    const { url, token, network } = this.#destination;
    try {
      // The URL is checked again, since config.json may have been edited.
      this.#client ??= new HttpClient(parseServerUrl(url), token, network);
      const timeoutMs = Math.round(TIMEOUT_MS + (body?.length ?? 0) / BYTES_PER_MS);
      const limits = { timeoutMs, maxAnswerCharacters: LONGEST_ANSWER_CHARACTERS };
      const answer = await this.#client.request({ method: body ? "POST" : "GET", path, headers, body, ...limits });
      if (body && answer.status < 300) await this.#updateMasks(String(answer.headers[MASKS_HEADER] ?? ""));
      return answer;
    } catch (error) {
      return unreachable(url, this.#client?.route ?? "", error);
    }
  }
}

/** What every request that writes says about the laptop, and about its clock at this moment. */
export function senderHeaders({ sender_id, user }: Destination, backlog: number): Record<string, string> {
  const machine = encodeURIComponent(machineName());
  return {
    "content-type": "application/json",
    "turnlog-sent-at": new Date().toISOString(),
    "turnlog-sender": `id=${sender_id}; machine=${machine}; version=${VERSION}; backlog=${backlog}`,
    ...(user && { "turnlog-user": user.replace(/[^ -$&-~]+/g, encodeURIComponent) }),
  };
}

function unreachable(url: string, proxyRoute: string, error: unknown): Failure {
  const code = errorCode(error) ?? "";
  const isCertificate = /CERT|SIGNATURE/.test(code);
  const advice = isCertificate
    ? 'If your network has its own certificate authority, set NODE_EXTRA_CA_CERTS to its file and run "turnlog install".'
    : `Check the URL, the network, and that the server is running.${proxyRoute ? ` ${FORGET_PROXY}` : ""}`;
  const cause = `Could not reach ${url}${proxyRoute} (${oneLine(errorMessage(error) || code)}). ${advice}`;
  return { kind: "failed", cause, isGeneral: isCertificate || UNREACHED_CODES.includes(code), retryAfterMs: null };
}
