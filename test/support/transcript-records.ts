// Writes turns as each agent records them. A turn is
// `{ id, at, prompt, steps: [{ text, read, edit, writes, fails, output, sentBack }], end }`, with one model call for each step.
// For Claude Code a turn can have a `branch`, and an edit the `hunks` of its diff.
// `end` is "completed" unless it says "aborted" or "error". `isOld` chooses the agent's earlier format.

/** Planted wherever a transcript holds what must never leave it. */
export const PRIVATE = "PRIVATE-MARKER";
/** A turn whose `prompt` is null is a pasted image, for the agents that have such a record here. */
export const INLINE_IMAGE = { inlineData: { mimeType: "image/png", data: PRIVATE } };
export const CWD = "/home/dev/shop";
/** What each model call costs, as turnlog counts it. */
export const CALL = { input_tokens: 1130, output_tokens: 50, cache_read_tokens: 1000 };

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Each call gives a time a little after the last. */
export function clockFrom(at) {
  let now = at - 50;
  return () => {
    now += 50;
    return new Date(now).toISOString();
  };
}

export const outputOf = (step) => step.output ?? PRIVATE;
const writtenBy = (step) => step.writes ?? PRIVATE;
const endsTurn = (turn, step) => step === turn.steps.at(-1) && !turn.end;

export function claudeCodeRecords(turn, { conversation, cwd = CWD, isOld = false, isSidechain = false }) {
  const tick = clockFrom(turn.at);
  const records = [];
  const add = (fields, after = {}) =>
    records.push({
      parentUuid: records.at(-1)?.uuid ?? null,
      isSidechain,
      ...fields,
      uuid: records.length === 0 && (isOld || isSidechain) ? turn.id : `${turn.id}-${records.length}`,
      timestamp: tick(),
      ...after,
      userType: "external",
      entrypoint: "cli",
      cwd,
      sessionId: conversation,
      version: isOld ? "2.1.20" : "2.1.358",
      gitBranch: turn.branch ?? "main",
    });
  const user = (content, after = {}) =>
    add({ ...(!isOld && { promptId: turn.id }), type: "user", message: { role: "user", content } }, after);
  const selection = { type: "text", text: `<ide_selection>${PRIVATE}</ide_selection>` };
  const typed =
    turn.prompt === null ? { type: "image", source: { data: PRIVATE } } : { type: "text", text: turn.prompt };
  user([selection, typed], isOld || isSidechain ? {} : { turnPromptId: turn.id });
  add({ attachment: { type: "instructions", content: PRIVATE }, type: "attachment" });
  user(`<system-reminder>${PRIVATE}</system-reminder>`, { isMeta: true });
  for (const [index, step] of turn.steps.entries()) {
    const [id, file_path] = [`toolu_${turn.id}_${index}`, `${cwd}/${step.read ?? step.edit}`];
    const input = step.edit ? { file_path, content: writtenBy(step) } : { file_path, note: PRIVATE };
    const hasTool = Boolean(step.read ?? step.edit);
    const blocks = [
      { type: "thinking", thinking: PRIVATE, signature: "c2ln".repeat(100) },
      step.text && { type: "text", text: step.text },
      hasTool && { type: "tool_use", id, name: step.edit ? "Write" : "Read", input },
    ].filter(Boolean);
    for (const block of blocks) {
      const isLast = block === blocks.at(-1);
      const usage = {
        input_tokens: 30,
        cache_creation_input_tokens: 100,
        cache_read_input_tokens: 1000,
        cache_creation: { ephemeral_5m_input_tokens: 40, ephemeral_1h_input_tokens: 60 },
        output_tokens: isLast ? 50 : 1,
      };
      const isCut = isOld || !isLast || (turn.end && step === turn.steps.at(-1));
      const stop_reason = isCut ? null : hasTool ? "tool_use" : "end_turn";
      const head = { id: `msg_${turn.id}_${index}`, type: "message", role: "assistant", model: "claude-opus-4-5" };
      add({
        message: { ...head, content: [block], stop_reason, usage },
        requestId: `req_${head.id}`,
        type: "assistant",
      });
    }
    if (hasTool) {
      const result = {
        tool_use_id: id,
        type: "tool_result",
        content: outputOf(step),
        ...(step.fails && { is_error: true }),
      };
      user([result], { toolUseResult: { filePath: file_path, content: outputOf(step), structuredPatch: step.hunks } });
    }
    if (step.sentBack) user(`Stop hook feedback:\n${PRIVATE}`, { isMeta: true });
    if (!isOld && (step.sentBack || endsTurn(turn, step))) add({ type: "system", subtype: "stop_hook_summary" });
  }
  if (turn.end === "aborted") user([{ type: "text", text: "[Request interrupted by user]" }]);
  if (turn.end === "error") {
    const message = { model: "<synthetic>", content: [{ type: "text", text: `API Error: ${PRIVATE}` }] };
    add({ type: "assistant", message }, { isApiErrorMessage: true });
  }
  return records;
}

export function codexHeader({ conversation, cwd = CWD, isOld = false }, more = {}) {
  const git = { branch: "main", repository_url: `https://dev:${PRIVATE}@git.example.com/acme/shop.git` };
  const payload = { id: conversation, cwd, cli_version: isOld ? "0.123.0" : "0.177.3", source: "cli", git, ...more };
  return {
    timestamp: "2026-01-01T00:00:00.000Z",
    type: "session_meta",
    payload: { ...payload, base_instructions: PRIVATE },
  };
}

/** `session.calls` counts the model calls so far, for the running totals. */
export function codexRecords(turn, session) {
  const { cwd = CWD, isOld = false } = session;
  const tick = clockFrom(turn.at);
  const records = [];
  const add = (type, payload) => records.push({ timestamp: tick(), type, payload });
  const event = (type, fields) => add("event_msg", { type, ...fields });
  const item = (type, fields) => event("item_completed", { turn_id: turn.id, item: { type, ...fields } });
  const message = (role, text) =>
    add("response_item", { type: "message", role, content: [{ type: "input_text", text }] });
  const usage = (calls) => ({
    input_tokens: 1130 * calls,
    cached_input_tokens: 1000 * calls,
    output_tokens: 50 * calls,
  });
  const count = () =>
    event("token_count", {
      info: session.calls ? { total_token_usage: usage(session.calls), last_token_usage: usage(1) } : null,
    });
  event("task_started", { turn_id: turn.id });
  message("user", `<environment_context>${PRIVATE}</environment_context>`);
  add("turn_context", { turn_id: turn.id, cwd, model: "gpt-5.5" });
  message("user", turn.prompt);
  if (isOld) event("user_message", { message: turn.prompt });
  else item("UserMessage", { content: [{ type: "text", text: turn.prompt }] });
  for (const [index, step] of turn.steps.entries()) {
    const call_id = `call_${turn.id}_${index}`;
    if (isOld) count();
    add("response_item", { type: "reasoning", summary: [{ text: PRIVATE }], encrypted_content: "c2ln".repeat(300) });
    if (isOld) event("agent_reasoning", { text: PRIVATE });
    else item("Reasoning", { summary_text: [PRIVATE] });
    if (step.text && isOld) event("agent_message", { message: step.text });
    else if (step.text) item("AgentMessage", { content: [{ type: "Text", text: step.text }] });
    if (step.text) message("assistant", step.text);
    const patch = `*** Begin Patch\n*** Add File: ${step.edit}\n+${writtenBy(step).replaceAll("\n", "\n+")}\n*** End Patch`;
    if (step.edit) add("response_item", { type: "custom_tool_call", call_id, name: "apply_patch", input: patch });
    if (step.read)
      add("response_item", { type: "function_call", call_id, name: "exec_command", arguments: `{"cmd":"${PRIVATE}"}` });
    if (!isOld)
      add("token_usage_record", {
        turn_id: turn.id,
        response_id: `resp_${call_id}`,
        model: "gpt-5.5",
        usage: usage(1),
      });
    const changes = { [`${cwd}/${step.edit}`]: { type: "add", content: writtenBy(step) } };
    const status = step.fails ? "failed" : "completed";
    if (step.edit && isOld) event("patch_apply_end", { call_id, success: !step.fails, changes });
    else if (step.edit) item("FileChange", { id: call_id, changes, status });
    else if (step.read && !isOld) item("CommandExecution", { id: call_id, status, aggregated_output: outputOf(step) });
    const output = `Exit code: ${step.fails ? 1 : 0}\nOutput:\n${outputOf(step)}`;
    if (step.edit ?? step.read) add("response_item", { type: "function_call_output", call_id, output });
    session.calls = (session.calls ?? 0) + 1;
    count();
    if (step.sentBack) message("user", `<hook_prompt hook_run_id="stop:0">${PRIVATE}</hook_prompt>`);
  }
  if (turn.end === "error") event("error", { message: PRIVATE });
  event(turn.end === "aborted" ? "turn_aborted" : "task_complete", { turn_id: turn.id });
  return records;
}

export function geminiHeader({ conversation }) {
  return { sessionId: conversation, projectHash: "0".repeat(64), startTime: "2026-01-01T00:00:00.000Z" };
}

/** The old format has each message once, and no record for a tool's result. */
export function geminiRecords(turn, { isOld = false }) {
  const tick = clockFrom(turn.at);
  const added = [
    "\n--- Content from referenced files ---",
    "\nContent from @notes.txt:\n",
    PRIVATE,
    "\n--- End of content ---",
  ];
  const parts = [turn.prompt, ...added, `<hook_context>${PRIVATE}</hook_context>`];
  const typed = isOld ? parts.join("") : parts.map((text) => ({ text }));
  const records = [
    { id: turn.id, timestamp: tick(), type: "user", content: turn.prompt === null ? [INLINE_IMAGE] : typed },
  ];
  for (const [index, step] of turn.steps.entries()) {
    const id = `${turn.id}-${index}`;
    const tokens = { input: 1130, output: 30, cached: 1000, thoughts: 20, tool: 0 };
    const said = { content: step.text ?? "", thoughts: [{ description: PRIVATE }], tokens, model: "gemini-2.5-pro" };
    const reply = { id, timestamp: tick(), type: "gemini", ...said };
    const hasTool = Boolean(step.read ?? step.edit);
    if (!isOld || !hasTool) records.push(reply);
    if (!isOld) records.push({ $set: { lastUpdated: reply.timestamp } });
    if (!hasTool) continue;
    const call = {
      id,
      name: step.edit ? "write_file" : "read_file",
      args: { file_path: step.edit ?? step.read, content: writtenBy(step) },
    };
    const result = [{ functionResponse: { id, response: { output: outputOf(step) } } }];
    if (!isOld) records.push({ ...reply, toolCalls: [{ ...call, status: "scheduled" }] });
    records.push({
      ...reply,
      toolCalls: [{ ...call, status: step.fails ? "error" : "success", timestamp: tick(), result }],
    });
    if (!isOld) records.push({ id: `${id}-result`, timestamp: tick(), type: "user", content: result });
  }
  const end = { id: `${turn.id}-end`, timestamp: tick() };
  if (turn.end === "aborted") records.push({ ...end, type: "info", content: "Request cancelled." });
  if (turn.end === "error") records.push({ ...end, type: "error", content: `[API Error: ${PRIVATE}]` });
  return records;
}

/** The old format has no times and no `turn_ended`. */
export function cursorRecords(turn, { cwd = CWD, isOld = false }) {
  const format = (options) => new Date(turn.at).toLocaleString("en-US", { timeZone: "UTC", ...options });
  const time = isOld
    ? ""
    : `<timestamp>${format({ weekday: "long" })}, ${format({ dateStyle: "medium" })}, ${format({ timeStyle: "short" })} (UTC)</timestamp>\n`;
  const attached = `<attached_files>\n<code_selection path="${cwd}/notes.txt">\n${PRIVATE}\n</code_selection>\n</attached_files>\n`;
  const says = (role, ...content) => ({ role, message: { content: content.filter(Boolean) } });
  const replies = turn.steps.map(({ text, read, edit, writes = PRIVATE }) =>
    says(
      "assistant",
      { type: "thinking", thinking: PRIVATE },
      { type: "text", text: `${text ?? ""}\n\n[REDACTED]` },
      (read ?? edit) && {
        type: "tool_use",
        name: edit ? "Write" : "Read",
        input: { path: `${cwd}/${read ?? edit}`, contents: writes },
      },
    ),
  );
  return [
    says("user", { type: "text", text: `<rules>${PRIVATE}</rules>` }),
    says("user", { type: "text", text: `${attached}${time}<user_query>\n${turn.prompt}\n</user_query>` }),
    ...replies,
    ...(isOld ? [] : [{ type: "turn_ended", status: turn.end ?? "success" }]),
  ];
}
