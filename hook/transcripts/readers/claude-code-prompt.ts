// Claude Code files much else under the role "user". This tells what a person typed from the rest.
import type { JsonObject } from "../../../schema/decode.ts";
import { asObject, asText, insideTag } from "../values.ts";

export type UserRecord =
  | { kind: "interrupt" | "stop_feedback" | "command_output" | "shell_output" | "context" }
  /** `text` is spelled as the prompt hook spells it. A command starts a turn only if the model is then called. */
  | { kind: "prompt" | "command" | "notice"; text: string };

const CONTEXT_TAG = /^\s*<(system-reminder|ide_[a-z_]+|[a-z-]+-hook|local-command-caveat)>/;
const NOTICE_TAG = /^<(task-notification|bash-notification|agent-notification|teammate-message|tick)[\s>]/;

export function classifyUserRecord(record: JsonObject, parts: JsonObject[]): UserRecord {
  const text = typedText(parts);
  if (record.isCompactSummary) return { kind: "context" };
  if (/^<bash-std(out|err)>/.test(text)) return { kind: "shell_output" };
  if (/^<local-command-std(out|err)>/.test(text)) return { kind: "command_output" };
  if (!record.turnPromptId) {
    if (text.startsWith("[Request interrupted by user")) return { kind: "interrupt" };
    if (/^(Subagent)?Stop hook feedback:/.test(text)) return { kind: "stop_feedback" };
    if (record.isMeta || (text === "" && !parts.some(isMedia))) return { kind: "context" };
  }
  if (text.startsWith("<bash-input>")) return { kind: "command", text: `!${insideTag(text, "bash-input") ?? ""}` };
  if (/^<command-(name|message)>/.test(text)) {
    const name = (insideTag(text, "command-name") ?? "").replace(/^\/?/, "/");
    return { kind: "command", text: `${name} ${insideTag(text, "command-args") ?? ""}`.trim() };
  }
  return { kind: isFromAgent(record, text) ? "notice" : "prompt", text };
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
  return texts.filter(Boolean).join("\n");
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
