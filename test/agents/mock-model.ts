import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { serveHttp } from "../cli/support/http-server.ts";

function eventStream(events) {
  const frames = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  return new Response(frames.join(""), { headers: { "content-type": "text/event-stream" } });
}

/** What the nth call costs, as turnlog counts it. No two calls cost the same, so a call that is missed or doubled shows. */
const usageOfCall = (n) => ({ input_tokens: 1000 + 37 * n * n, output_tokens: 40 + n, cache_read_tokens: 600 + n });
const REASONING_TOKENS = 7;

function anthropicMessages({ text, tool, input }, spent, { model }) {
  const blocks = [
    text && [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ],
    tool && [
      { type: "tool_use", id: `toolu_${randomUUID()}`, name: tool, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ],
  ].filter(Boolean);
  const usage = {
    input_tokens: spent.input_tokens - spent.cache_read_tokens - 100,
    cache_read_input_tokens: spent.cache_read_tokens,
    cache_creation_input_tokens: 100,
    output_tokens: spent.output_tokens,
  };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
  return eventStream([
    { type: "message_start", message },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]);
}

function openAiResponses({ text, tool, namespace, input }, spent) {
  const id = randomUUID();
  const items = [
    text && { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] },
    tool && typeof input === "string"
      ? { type: "custom_tool_call", call_id: `call_${id}`, name: tool, input }
      : tool && {
          type: "function_call",
          call_id: `call_${id}`,
          name: tool,
          namespace,
          arguments: JSON.stringify(input),
        },
  ].filter(Boolean);
  const usage = {
    input_tokens: spent.input_tokens,
    input_tokens_details: { cached_tokens: spent.cache_read_tokens },
    output_tokens: spent.output_tokens,
    output_tokens_details: { reasoning_tokens: REASONING_TOKENS },
    total_tokens: spent.input_tokens + spent.output_tokens,
  };
  return eventStream([
    { type: "response.created", response: { id } },
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id, usage } },
  ]);
}

function openAiChat({ text, tool, input }, spent, { model }) {
  const call = { index: 0, id: `call_${randomUUID()}`, type: "function" };
  const tool_calls = tool && [{ ...call, function: { name: tool, arguments: JSON.stringify(input) } }];
  const usage = {
    prompt_tokens: spent.input_tokens,
    prompt_tokens_details: { cached_tokens: spent.cache_read_tokens },
    completion_tokens: spent.output_tokens,
    completion_tokens_details: { reasoning_tokens: REASONING_TOKENS },
    total_tokens: spent.input_tokens + spent.output_tokens,
  };
  const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", model };
  return eventStream([
    { ...head, choices: [{ index: 0, delta: { role: "assistant", content: text, tool_calls } }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }], usage },
  ]);
}

function geminiContent({ text, tool, input }, spent) {
  const parts = [text && { text }, tool && { functionCall: { name: tool, args: input } }].filter(Boolean);
  const usageMetadata = {
    promptTokenCount: spent.input_tokens,
    cachedContentTokenCount: spent.cache_read_tokens,
    candidatesTokenCount: spent.output_tokens - REASONING_TOKENS,
    thoughtsTokenCount: REASONING_TOKENS,
    totalTokenCount: spent.input_tokens + spent.output_tokens,
  };
  return eventStream([{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }]);
}

const PROTOCOLS = [
  { path: /\/v1\/messages$/, history: "messages", answer: anthropicMessages },
  { path: /\/v1\/responses$/, history: "input", answer: openAiResponses },
  { path: /\/v1\/chat\/completions$/, history: "messages", answer: openAiChat },
  { path: /:streamGenerateContent$/, history: "contents", answer: geminiContent },
];

/**
 * A model that speaks the three makers' streaming APIs. `script` maps a cue to its replies, which are given in turn;
 * the cue that comes last in a request's history chooses. A reply is `{ text }`, `{ tool, input }`, both or neither,
 * or the `{ status }` of an error. `usage` has the tokens that were reported for each cue.
 */
export async function startMockModel(script) {
  const requests = [];
  const usage = {};
  const remaining = structuredClone(script);
  const server = await serveHttp(async (request) => {
    const protocol = PROTOCOLS.find(({ path }) => path.test(new URL(request.url).pathname));
    if (!protocol || request.method !== "POST") return new Response(null, { status: 404 });
    const body = await request.json();
    requests.push(body);
    // A tool call's own arguments may hold the cue of the subagent that it starts.
    const said = JSON.stringify(body[protocol.history].filter(({ role }) => role === "user"));
    const cues = Object.keys(script).filter((cue) => said.includes(cue));
    const cue = cues.sort((a, b) => said.lastIndexOf(a) - said.lastIndexOf(b)).at(-1);
    const spent = usageOfCall(requests.length);
    const reply = remaining[cue]?.shift() ?? { text: "Nothing to add." };
    await sleep(reply.afterMs ?? 0);
    if (reply.status) return Response.json({ error: { message: "The mock refuses." } }, { status: reply.status });
    usage[cue] ??= {};
    for (const [name, count] of Object.entries(spent)) usage[cue][name] = (usage[cue][name] ?? 0) + count;
    return protocol.answer(reply, spent, body);
  });
  return { ...server, requests, usage };
}
