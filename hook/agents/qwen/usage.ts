import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptUsage } from "../../../schema/transcript-turn.ts";
import { asCount, asObject, asText } from "../kit/values.ts";

/** Whether the output's count includes reasoning depends on the model's protocol. The total always does. */
export function usageOf(input: unknown, output: unknown, cached: unknown, total: unknown): TranscriptUsage {
  return {
    input_tokens: asCount(input),
    output_tokens: Math.max(asCount(output), asCount(total) - asCount(input)),
    cache_read_tokens: asCount(cached),
    cache_write_tokens: 0,
    cache_write_1h_tokens: 0,
  };
}

/** Telemetry has a record of every model call: the conversation's, its subagents' and Qwen Code's own. */
export type LoggedCall = { event: JsonObject; promptId: string; isOfTurn: boolean; usage: TranscriptUsage | "failed" };

export function loggedCall(record: JsonObject): LoggedCall | null {
  const event = asObject(asObject(record.systemPayload).uiEvent);
  const promptId = asText(event.prompt_id);
  const known = { event, promptId, isOfTurn: promptId.includes("########") && !event.subagent_name };
  if (event["event.name"] === "qwen-code.api_error") return { ...known, usage: "failed" };
  if (event["event.name"] !== "qwen-code.api_response") return null;
  const { input_token_count, output_token_count, cached_content_token_count, total_token_count } = event;
  return {
    ...known,
    usage: usageOf(input_token_count, output_token_count, cached_content_token_count, total_token_count),
  };
}
