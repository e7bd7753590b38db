// More agents' records, from the turns that transcript-records.ts describes.
import { CALL, CWD, clockFrom, INLINE_IMAGE, outputOf, PRIVATE } from "./transcript-records.ts";

const pathOf = (step, cwd) => (step.read ?? step.edit) && `${cwd}/${step.read ?? step.edit}`;

export function qwenRecords(turn, { conversation, cwd = CWD }) {
  const tick = clockFrom(turn.at);
  const records = [];
  const add = (type, fields) => {
    const uuid = records.length === 0 ? turn.id : `${turn.id}-${records.length}`;
    records.push({ uuid, sessionId: conversation, timestamp: tick(), type, cwd, version: "0.24.4", ...fields });
  };
  const model = "qwen3-coder-plus";
  const log = (name, fields) => {
    const uiEvent = { "event.name": `qwen-code.${name}`, model, prompt_id: `${conversation}########0`, ...fields };
    add("system", { subtype: "ui_telemetry", systemPayload: { uiEvent } });
  };
  const added = ["\n--- Content from referenced files ---", PRIVATE];
  const parts = turn.prompt === null ? [INLINE_IMAGE] : [turn.prompt, ...added].map((text) => ({ text }));
  add("user", { message: { role: "user", parts } });
  for (const [index, step] of turn.steps.entries()) {
    const [id, file_path] = [`call_${index}`, pathOf(step, cwd)];
    const functionCall = { id, name: step.edit ? "write_file" : "read_file", args: { file_path, content: PRIVATE } };
    const parts = [{ text: PRIVATE, thought: true }, step.text && { text: step.text }, file_path && { functionCall }];
    const usageMetadata = { promptTokenCount: 1130, candidatesTokenCount: 50, thoughtsTokenCount: 7 };
    Object.assign(usageMetadata, { cachedContentTokenCount: 1000, totalTokenCount: 1180 });
    log("api_response", { input_token_count: 1130, output_token_count: 50, response_text: PRIVATE });
    add("assistant", { model, message: { role: "model", parts: parts.filter(Boolean) }, usageMetadata });
    const functionResponse = { id, response: { [step.fails ? "error" : "output"]: outputOf(step) } };
    if (file_path) add("tool_result", { message: { parts: [{ functionResponse }] }, toolCallResult: { callId: id } });
  }
  if (turn.end === "error") log("api_error", { error_message: PRIVATE });
  return records;
}

export function copilotHeader({ conversation, cwd = CWD, isOld = false, startTime = "2026-01-01T00:00:00.000Z" }) {
  const data = { sessionId: conversation, copilotVersion: isOld ? "1.0.60" : "1.0.102", startTime, context: { cwd } };
  return { type: "session.start", data, id: "start", timestamp: startTime };
}

/** In the old format, each turn is a process of its own, whose end tells its input. */
export function copilotRecords(turn, { cwd = CWD, isOld = false, agentId = undefined }) {
  const tick = clockFrom(turn.at);
  const records = [];
  const add = (type, data) =>
    records.push({
      type,
      data,
      agentId,
      id: records.length ? `${turn.id}-${records.length}` : turn.id,
      timestamp: tick(),
    });
  const model = "claude-sonnet-4.5";
  const spent = (calls) => ({
    inputTokens: calls * CALL.input_tokens,
    outputTokens: calls * CALL.output_tokens,
    cacheReadTokens: calls * CALL.cache_read_tokens,
  });
  add("user.message", { content: turn.prompt, transformedContent: PRIVATE, delivery: "idle" });
  add("system.message", { content: PRIVATE });
  for (const [index, step] of turn.steps.entries()) {
    const [toolCallId, path] = [`${turn.id}_${index}`, pathOf(step, cwd)];
    const request = { toolCallId, name: step.edit ? "create" : "view", arguments: { path, file_text: PRIVATE } };
    if (!isOld) add("session.usage_record", { usage: { model, apiCallId: toolCallId, ...spent(1) } });
    const said = { content: step.text ?? "", reasoningText: PRIVATE, toolRequests: path ? [request] : [] };
    add("assistant.message", { model, ...said, ...(isOld && { outputTokens: CALL.output_tokens }) });
    const fileEdits = step.edit && !step.fails && !isOld ? [{ path, kind: "create" }] : undefined;
    const result = { content: outputOf(step) };
    if (path) add("tool.execution_complete", { toolCallId, success: !step.fails, result, fileEdits });
    if (!step.sentBack) continue;
    add("hook.end", { hookType: "agentStop", output: { decision: "block", reason: PRIVATE } });
    add("user.message", { content: PRIVATE, delivery: "queued" });
  }
  if (turn.end) add(turn.end === "error" ? "session.error" : "abort", { message: PRIVATE });
  const count = turn.steps.length;
  if (isOld) add("session.shutdown", { modelMetrics: { [model]: { requests: { count }, usage: spent(count) } } });
  return records;
}

export function piHeader({ conversation, cwd = CWD, isOld = false }, more = {}) {
  return {
    type: "session",
    ...(!isOld && { version: 3 }),
    id: conversation,
    timestamp: "2026-01-01T00:00:00.000Z",
    cwd,
    ...more,
  };
}

/** The old format has no ids, and one replacement in an edit. */
export function piRecords(turn, { isOld = false }) {
  const tick = clockFrom(turn.at);
  const records = [];
  const add = (message, type = "message") => {
    const timestamp = tick();
    const id = isOld ? undefined : `${turn.id}-${records.length}`;
    records.push({ type, id, timestamp, message: message && { ...message, timestamp: Date.parse(timestamp) } });
  };
  const reply = { role: "assistant", provider: "anthropic", model: "claude-opus-4-5" };
  add({
    role: "user",
    content:
      turn.prompt === null
        ? [{ type: "image", data: PRIVATE }]
        : [{ type: "text", text: `<file name="${CWD}/a.csv">\n</file>\n${PRIVATE}\n</file>\n${turn.prompt}` }],
  });
  for (const [index, step] of turn.steps.entries()) {
    const [id, path, change] = [`call_${index}`, step.read ?? step.edit, { oldText: PRIVATE, newText: PRIVATE }];
    const call = {
      type: "toolCall",
      id,
      name: step.edit ? "edit" : "read",
      arguments: { path, ...(isOld ? change : { edits: [change] }) },
    };
    const content = [
      { type: "thinking", thinking: PRIVATE },
      step.text && { type: "text", text: step.text },
      path && call,
    ];
    const usage = { input: 30, output: 50, cacheRead: 1000, cacheWrite: 100, cost: { total: 0.01 } };
    add({ ...reply, content: content.filter(Boolean), usage, stopReason: path ? "toolUse" : "stop" });
    if (path) add({ role: "toolResult", toolCallId: id, content: outputOf(step), isError: Boolean(step.fails) });
    if (step.sentBack) add(undefined, "custom_message");
  }
  if (turn.end) add({ ...reply, content: [], stopReason: turn.end, errorMessage: PRIVATE });
  return records;
}
