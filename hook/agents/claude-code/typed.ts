// Claude Code files much else under the role "user". This tells what a person typed from the rest.
import { planIn, withoutPasteTags } from "../../../schema/agents/claude-code.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import { asObject, asParts, asText, insideTag } from "../kit/values.ts";

export type UserRecord =
  | { kind: "interrupt" | "stop_feedback" | "command_output" | "shell_output" | "context" }
  /** `text` is spelled as the prompt hook spells it. A command starts a turn only if the model is then called. */
  | { kind: "prompt" | "command"; text: string; origin: Origin; plannedIn?: string | undefined };

const CONTEXT_TAG = /^\s*<(system-reminder|ide_[a-z_]+|[a-z-]+-hook|local-command-caveat)>/;
const NOTICE_TAG = /^<(task-notification|bash-notification|agent-notification|teammate-message|tick)[\s>]/;
const FORK_DIRECTIVE = /^<fork-boilerplate>.*<\/fork-boilerplate>\s*(?:Your directive:)?(.*)$/s;
/** How a resumed subagent is given its next task: a line before it, and perhaps a reminder after it. */
const COORDINATOR_MESSAGE = /^(?:The coordinator sent a message[^\n]*\n)?(.*?)(?:\n\nAddress this before [^\n]*)?$/s;
/** It must begin the result, since a tool's own output can quote these words. A note for the model can follow. */
const REFUSAL =
  /^(?:The user doesn't want to proceed|Permission for this tool use was denied)[^\n]*he user said:\s(.*?)(?:\n\nNote: The user's next message[^\n]*)?$/s;
const QUESTION_TOOL = "AskUserQuestion";

export function classifyUserRecord(record: JsonObject, parts: JsonObject[]): UserRecord {
  const text = typedText(parts);
  const prompt = (typed: string, origin: Origin = "user"): UserRecord => ({ kind: "prompt", text: typed, origin });
  if (record.isCompactSummary) return { kind: "context" };
  if (text.startsWith("[Request interrupted by user") && !record.turnPromptId) return { kind: "interrupt" };
  const [, directive] = FORK_DIRECTIVE.exec(text) ?? [];
  if (directive !== undefined) return prompt(directive.trim());
  if (parts.some(({ type }) => type === "tool_result")) return { kind: "context" };
  if (asObject(record.origin).kind === "coordinator") return prompt(COORDINATOR_MESSAGE.exec(text)?.[1] ?? text);
  if (/^<bash-std(out|err)>/.test(text)) return { kind: "shell_output" };
  if (/^<local-command-std(out|err)>/.test(text)) return { kind: "command_output" };
  if (!record.turnPromptId) {
    if (/^(Subagent)?Stop hook feedback:/.test(text)) return { kind: "stop_feedback" };
    const isEmpty = text === "" && !parts.some(isMedia);
    if (record.isMeta || isEmpty || text.startsWith("Operation stopped by hook")) return { kind: "context" };
  }
  const plan = planIn(text) ?? asText(record.planContent);
  if (plan) {
    const plannedIn = [...text.matchAll(/[\\/]([\w-]{1,256})\.jsonl/g)].at(-1)?.[1];
    return { kind: "prompt", text: plan, origin: "plan", plannedIn };
  }
  const command = commandIn(text);
  if (command !== null) return { kind: "command", text: command, origin: "user" };
  return prompt(text, isFromAgent(record, text) ? "system" : "user");
}

/** What the person wrote on refusing a tool call, or in answer to its questions. */
export function typedAtTool(tool: string | null, result: JsonObject, record: JsonObject): string[] {
  if (tool === QUESTION_TOOL) {
    const { answers, annotations } = asObject(record.toolUseResult);
    return Object.entries(asObject(answers)).flatMap(([question, answer]) => [
      [answer].flat().map(asText).join(", "),
      asText(asObject(asObject(annotations)[question]).notes),
    ]);
  }
  return result.is_error === true ? (REFUSAL.exec(typedText(asParts(result.content)))?.slice(1) ?? []) : [];
}

function commandIn(text: string): string | null {
  if (text.startsWith("<bash-input>")) return `!${insideTag(text, "bash-input") ?? ""}`;
  if (!/^<command-(name|message)>/.test(text)) return null;
  const name = (insideTag(text, "command-name") ?? "").replace(/^\/?/, "/");
  return `${name} ${insideTag(text, "command-args") ?? ""}`.trim();
}

/** Also for a prompt that was queued during a turn, whose attachment has the same fields. */
export function isFromAgent(record: JsonObject, text: string): boolean {
  const origin = asObject(record.origin).kind;
  if (origin === "human") return false;
  return origin !== undefined || record.isMeta === true || record.promptSource === "system" || NOTICE_TAG.test(text);
}

export function isMedia(part: JsonObject): boolean {
  return part.type === "image" || part.type === "document";
}

export function typedText(parts: JsonObject[]): string {
  const texts = parts.filter(({ type }) => type === "text").map(({ text }) => withoutContext(asText(text)));
  return withoutPasteTags(texts.filter(Boolean).join("\n"));
}

/** Cuts what an editor, a hook or Claude Code itself put before the prompt, and the reminders after it. */
function withoutContext(text: string): string {
  const tag = CONTEXT_TAG.exec(text)?.[1];
  let rest = text;
  for (let next = tag, cuts = 0; next; next = CONTEXT_TAG.exec(rest)?.[1]) {
    // A quoted file may hold the closing tag, so only the last one can be trusted.
    const end = rest.lastIndexOf(`</${next}>`);
    if (end < 0 || ++cuts > 20) return "";
    rest = rest.slice(end + next.length + 3).trimStart();
  }
  const reminder = rest.trimEnd().endsWith("</system-reminder>") ? rest.indexOf("\n<system-reminder>") : -1;
  return reminder < 0 ? rest : rest.slice(0, reminder).trimEnd();
}
