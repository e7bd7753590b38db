import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { Transport } from "../../hook/send/network.ts";

export type HttpRequest = {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string;
  timeoutMs: number;
};
export type Answer = { status: number; headers: IncomingHttpHeaders; text: string };

/** One request and its whole answer. Unlike `fetch`, the laptop's transport honours proxies and follows no redirect. */
export async function roundTrip(transport: Transport, request: HttpRequest): Promise<Answer> {
  const { url, method, headers, body, timeoutMs } = request;
  const signal = AbortSignal.timeout(timeoutMs);
  const call = transport.request(url, { agent: transport.agent, method, headers, signal });
  // A server may refuse a large body and hang up before it is all sent. Its answer is what counts then.
  call.on("error", () => {}).end(body);
  try {
    const [response] = (await once(call, "response", { signal })) as [IncomingMessage];
    return { status: response.statusCode ?? 0, headers: response.headers, text: await text(response) };
  } catch (error) {
    throw signal.aborted ? new Error(`nothing in ${timeoutMs / 1000} s`) : error;
  }
}
