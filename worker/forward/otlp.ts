import { tableOf } from "../../schema/agents/index.ts";
import type { Exchange } from "../../schema/api/exchange.ts";
import { VERSION } from "../../schema/version.ts";
import type { Target } from "./target.ts";

const SCHEMA_URL = "https://opentelemetry.io/schemas/1.41.1";
const SPAN_KIND_INTERNAL = 1;
const STATUS_ERROR = 2;
/** As OTLP/HTTP lists them. */
const RETRIED_STATUSES = [429, 502, 503, 504];
const FINISH_REASONS = { completed: "stop", aborted: "aborted", error: "error" } as const;

/** OTLP/HTTP with JSON, one span an exchange, under the GenAI conventions. Backends do not merge a span sent twice. */
export const otlp: Target = {
  name: "otlp",
  takesUpdates: false,
  isPermanent: (status) => !RETRIED_STATUSES.includes(status) && !isUnreachable(status),
  configure({ TURNLOG_OTLP_URL: url, TURNLOG_OTLP_HEADERS: headers }) {
    return url ? ({ exchange }) => ({ url, headers, body: JSON.stringify(tracesOf(exchange)) }) : null;
  },
  async refusesIn(response) {
    const body = await response.json<{ partialSuccess?: { rejectedSpans?: string } } | null>().catch(() => null);
    return Number(body?.partialSuccess?.rejectedSpans) > 0;
  },
};

/** On Cloudflare, a `fetch` to a host that cannot be reached does not throw. It answers with one of these. */
function isUnreachable(status: number): boolean {
  return status >= 520 && status <= 530;
}

function tracesOf(exchange: Exchange): object {
  const scopeSpans = [
    { scope: { name: "turnlog", version: VERSION }, schemaUrl: SCHEMA_URL, spans: [spanOf(exchange)] },
  ];
  return { resourceSpans: [{ resource: { attributes: attributesOf({ "service.name": "turnlog" }) }, scopeSpans }] };
}

function spanOf(exchange: Exchange): object {
  const { id, agent, usage, stop_status } = exchange;
  const start = Date.parse(exchange.started_at);
  const parts = (...texts: (string | null)[]): object[] =>
    texts.flatMap((content) => (content === null ? [] : { type: "text", content }));
  const finish_reason = FINISH_REASONS[stop_status ?? "completed"];
  return {
    traceId: id,
    spanId: id.slice(16),
    name: `invoke_agent ${agent}`,
    kind: SPAN_KIND_INTERNAL,
    startTimeUnixNano: nanoseconds(start),
    endTimeUnixNano: nanoseconds(start + (exchange.duration_ms ?? 0)),
    status: stop_status === "error" ? { code: STATUS_ERROR } : {},
    attributes: attributesOf({
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.provider.name": tableOf(agent)?.provider ?? agent,
      "gen_ai.agent.name": agent,
      "gen_ai.agent.version": exchange.agent_version,
      "gen_ai.conversation.id": exchange.conversation_id,
      "gen_ai.request.model": exchange.model,
      "gen_ai.usage.input_tokens": usage?.input_tokens,
      "gen_ai.usage.output_tokens": usage?.output_tokens,
      "gen_ai.usage.cache_read.input_tokens": usage?.cache_read_tokens,
      "gen_ai.usage.cache_creation.input_tokens": usage?.cache_write_tokens,
      "gen_ai.input.messages": JSON.stringify([{ role: "user", parts: parts(exchange.prompt) }]),
      "gen_ai.output.messages": JSON.stringify([
        { role: "assistant", parts: parts(exchange.commentary, exchange.response), finish_reason },
      ]),
      "user.id": exchange.user,
      "error.type": stop_status === "error" ? "_OTHER" : null,
      "turnlog.generation_id": exchange.generation_id,
      "turnlog.project": exchange.project,
      "turnlog.cost_usd": exchange.cost_usd?.toString(),
      "turnlog.cost_source": exchange.cost_source,
      "turnlog.origin": exchange.origin,
      "turnlog.repo": exchange.repo,
      "vcs.ref.head.name": exchange.branch,
      "vcs.ref.head.revision": exchange.head,
    }),
  };
}

/** OTLP/JSON writes 64-bit numbers as strings. */
function attributesOf(values: Record<string, string | number | null | undefined>): object[] {
  return Object.entries(values)
    .filter(([, value]) => value != null)
    .map(([key, value]) => ({
      key,
      value: typeof value === "number" ? { intValue: String(value) } : { stringValue: value },
    }));
}

function nanoseconds(ms: number): string {
  return String(BigInt(ms) * 1_000_000n);
}
