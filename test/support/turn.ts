import { randomUUID } from "node:crypto";

/** Builds one turn's events in the shape that Cursor sends. */
export function turn(overrides = {}) {
  const shared = {
    conversation_id: randomUUID(),
    generation_id: randomUUID(),
    model: "gpt-5.5",
    cursor_version: "3.12.17",
    workspace_roots: ["/home/dev/shop"],
    user_email: "dev@example.com",
    transcript_path: null,
    ...overrides,
  };
  const event = (name, fields = {}) => ({ ...shared, hook_event_name: name, ...fields });
  const prompt = (text = "Why is the build red?", more = {}) => event("beforeSubmitPrompt", { prompt: text, ...more });
  const response = (text = "A snapshot is stale.", more = {}) => event("afterAgentResponse", { text, ...more });
  return {
    id: shared.generation_id,
    conversation: shared.conversation_id,
    event,
    prompt,
    response,
    pair: (question = undefined, answer = undefined) => [prompt(question), response(answer)],
    stop: (status = "completed", more = {}) => event("stop", { status, loop_count: 0, ...more }),
    edit: (path) => event("afterFileEdit", { file_path: path, edits: [{ old_string: "old", new_string: "new" }] }),
    delegation: (more = {}) =>
      event("subagentStop", {
        generation_id: shared.conversation_id,
        subagent_type: "explore",
        status: "completed",
        task: "Map the module",
        ...more,
      }),
  };
}

export function usage(input, output) {
  return { input_tokens: input, output_tokens: output, cache_read_tokens: 0, cache_write_tokens: 0 };
}
