import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import protocol from "@opentelemetry/otlp-transformer/build/src/generated/root.js";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";

const SECRET = `whsec_${Buffer.from("a signing key for this test").toString("base64")}`;
const requests = [];
const receiver = createServer(async (request, response) => {
  requests.push({ path: request.url, headers: request.headers, body: await text(request) });
  const isFirst = requests.filter(({ path }) => path === request.url).length === 1;
  if (isFirst && request.url === "/webhook") response.writeHead(307, { location: "/elsewhere" }).end();
  else if (isFirst) request.socket.destroy();
  else response.writeHead(200, { "content-type": "application/json" }).end("{}");
});
const sentTo = (path) => requests.filter((request) => request.path === path);

let server = null;
let exchange = null;

beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${receiver.address().port}`;
  server = await startWorker({
    TURNLOG_TTL_SECONDS: "2",
    TURNLOG_WEBHOOK_URL: `${url}/webhook`,
    TURNLOG_WEBHOOK_SECRET: SECRET,
    TURNLOG_OTLP_URL: `${url}/v1/traces`,
    TURNLOG_OTLP_HEADERS: "Authorization=Basic%20cGs6c2s=, x-langfuse-ingestion-version=4",
  });
  const t = turn();
  const counters = { input_tokens: 900, output_tokens: 40, cache_read_tokens: 500, cache_write_tokens: 0 };
  await server.sendAll([t.prompt("naïve 🙂")], { at: "2026-03-01T10:00:00Z" });
  await server.sendAll([t.response("Yes.", counters)], { at: "2026-03-01T10:00:04.200Z" });
  exchange = await server.stored(t.id);
  await vi.waitUntil(() => sentTo("/webhook").length >= 2 && sentTo("/v1/traces").length >= 2, 90_000);
});

afterAll(async () => {
  await server?.stop();
  receiver.close();
});

it("signs each webhook so that the standard's library accepts it, and follows no redirect", () => {
  for (const { body, headers } of sentTo("/webhook")) {
    expect(new Webhook(SECRET).verify(body, headers)).toEqual({
      type: "exchange.completed",
      timestamp: exchange.responded_at,
      data: exchange,
    });
  }
  expect(sentTo("/elsewhere")).toEqual([]);
});

it("sends a span that OpenTelemetry's protocol definitions carry without loss", () => {
  const { body, headers } = sentTo("/v1/traces")[1];
  expect(headers).toMatchObject({
    authorization: "Basic cGs6c2s=",
    "x-langfuse-ingestion-version": "4",
    "content-type": "application/json",
  });
  // OTLP/JSON differs from protobuf's own JSON in writing ids as hex.
  const sent = JSON.parse(body, (key, value) =>
    /^(trace|span)Id$/.test(key) ? Buffer.from(value, "hex").toString("base64") : value,
  );
  const { ExportTraceServiceRequest: Request } = protocol.opentelemetry.proto.collector.trace.v1;
  const carried = Request.decode(Request.encode(Request.fromObject(sent)).finish());
  expect(Request.toObject(carried, { longs: String, bytes: String })).toEqual(sent);
  const [span] = carried.resourceSpans[0].scopeSpans[0].spans;
  expect([span.traceId.length, span.spanId.length]).toEqual([16, 8]);
});

it("names the span's attributes as the GenAI conventions do", () => {
  const [span] = JSON.parse(sentTo("/v1/traces")[1].body).resourceSpans[0].scopeSpans[0].spans;
  expect(span).toMatchObject({
    name: "invoke_agent cursor",
    startTimeUnixNano: "1772359200000000000",
    endTimeUnixNano: "1772359204200000000",
  });
  const attributes = Object.fromEntries(
    span.attributes.map(({ key, value }) => [key, value.stringValue ?? value.intValue]),
  );
  const unknown = Object.keys(attributes).filter(
    (key) => !key.startsWith("turnlog.") && !Object.values(conventions).includes(key),
  );
  expect(unknown).toEqual([]);
  expect(attributes).toMatchObject({
    "gen_ai.usage.cache_read.input_tokens": "500",
    "gen_ai.usage.cache_creation.input_tokens": "0",
    "gen_ai.input.messages": '[{"role":"user","parts":[{"type":"text","content":"naïve 🙂"}]}]',
    "gen_ai.output.messages":
      '[{"role":"assistant","parts":[{"type":"text","content":"Yes."}],"finish_reason":"stop"}]',
  });
});
