// The parts of Codex's records: what was typed, what a tool call did, and what a model call cost.
import { typedCodexPrompt } from "../../../schema/agents/codex.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { TranscriptUsage } from "../../../schema/transcript-turn.ts";
import { diffed, type Edit, patched, written } from "../kit/edits.ts";
import type { TurnBuilder } from "../kit/turn-builder.ts";
import { asCount, asLabel, asList, asObject, asParts, asText, parseJson } from "../kit/values.ts";

const INJECTED =
  /^\s*(<(environment_context|user_instructions|user_shell_command|user_action|turn_aborted)>|# AGENTS\.md instructions)/;
const EXIT_CODE = /^(?:Exit code:|Process exited with code) (-?\d+)|"metadata":\{"exit_code":(-?\d+)/m;
const FAILURE = /^(apply_patch verification failed|aborted|failed|error|unsupported call|exec_command failed)/i;

export function textOf(content: unknown): string {
  return asParts(content)
    .map(({ text }) => asText(text))
    .join("");
}

/** Old versions record their own additions as the user's messages. */
export function isInjected(text: string): boolean {
  return INJECTED.test(text);
}

/** Takes a `user_message` event, a `UserMessage` item or the oldest versions' bare message. */
export function takePrompt(turn: TurnBuilder, message: JsonObject, text: string): void {
  const { text: prompt, files } = typedCodexPrompt(text);
  turn.ask(prompt);
  for (const path of files) turn.attach("file", path);
  for (const path of asList(message.local_images)) turn.attach("image", asText(path));
  for (const _ of asList(message.images)) turn.attach("image", null);
  for (const { type, path } of asParts(message.content)) {
    if (/image$/i.test(asText(type))) turn.attach("image", asText(path));
  }
}

export function startTool(turn: TurnBuilder, call: JsonObject): void {
  const name = asLabel(call.name) ?? asText(call.type).replace(/_call$/, "");
  const server = asText(call.namespace).startsWith("mcp__") ? `${asLabel(call.namespace)?.replace(/__$/, "")}__` : "";
  turn.startTool(asLabel(call.call_id), server + name, patchedBy(call));
}

/** Old versions record no event for a patch. Its files then count if the output says that it was applied. */
export function endTool(turn: TurnBuilder, result: JsonObject): void {
  const output = textOf(asObject(result.output).content ?? result.output);
  if (turn.toolName(asLabel(result.call_id)) === "request_user_input") {
    const questions = Object.values(asObject(asObject(parseJson(output)).answers));
    for (const question of questions) for (const answer of asList(asObject(question).answers)) turn.ask(asText(answer));
  }
  const edges = output.length > 600 ? `${output.slice(0, 400)}\n${output.slice(-200)}` : output;
  const [, code, oldCode] = EXIT_CODE.exec(edges) ?? [];
  const failed = FAILURE.test(edges) || Number(code ?? oldCode ?? 0) !== 0;
  turn.endTool(
    asLabel(result.call_id),
    failed,
    edges.includes("Success. Updated the following files") ? undefined : [],
  );
}

/** Takes a `FileChange` item or a `patch_apply_end` event. */
export function takeFileChange(turn: TurnBuilder, change: JsonObject): void {
  const failed = change.success === false || (change.status ?? "completed") !== "completed";
  const edits = Object.entries(asObject(change.changes)).flatMap(([path, how]): Edit[] => {
    const { type, content, unified_diff, move_path } = asObject(how);
    return [path, type === "add" ? written(path, content) : diffed(asText(move_path) || path, unified_diff)];
  });
  turn.endTool(asLabel(change.call_id ?? change.id), failed, []);
  if (!failed) turn.edit(edits);
}

export function usageOf(usage: JsonObject): TranscriptUsage {
  return {
    input_tokens: asCount(usage.input_tokens),
    output_tokens: asCount(usage.output_tokens),
    cache_read_tokens: asCount(usage.cached_input_tokens),
    cache_write_tokens: asCount(usage.cache_write_input_tokens),
    cache_write_1h_tokens: 0,
  };
}

/** A patch is a tool's whole input, or part of a shell command. */
function patchedBy(call: JsonObject): Edit[] {
  if (typeof call.input === "string") return patched(call.input);
  if (!call.action && !asText(call.arguments).includes("*** Begin Patch")) return [];
  const { cmd, command, input, workdir } = asObject(call.action ?? parseJson(asText(call.arguments)));
  return patched([cmd, command, input].flat().map(asText).join("\n"), asText(workdir));
}
