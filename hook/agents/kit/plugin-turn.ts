// The events that turnlog's plugins make of a turn. They are named like Claude Code's, and go through the same
// registered command as any hook's. schema/agents/plugins.ts maps their fields.

import type { TypedPrompt } from "../../../schema/agents/typed-prompt.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import type { StopStatus } from "../../../schema/event.ts";
import { sumUsage, type TranscriptUsage } from "../../../schema/model-usage.ts";
import { asObject, asText, parseJson } from "./values.ts";

/** Resolves to what the hook printed, and never rejects. */
export type RunHook = (event: string, payload: JsonObject) => Promise<string>;

/** It must be the export `plugin` of the agent's `plugin.ts`. */
export type Plugin<Host> = (host: Host, runHook: RunHook) => unknown;

/** What every event of a turn says. `takes_follow_up` is false where the agent exits at its stop. */
export type TurnFields = {
  session_id: string;
  turn_id: string;
  cwd: string;
  transcript_path?: string;
  takes_follow_up?: boolean;
};

const STOP_EVENTS: Record<StopStatus, string> = { completed: "Stop", error: "StopFailure", aborted: "Interrupt" };

/** A handler that throws would be shown to the user, or end the agent's turn. */
export function guarded<Args extends unknown[]>(handler: (...args: Args) => unknown): (...args: Args) => Promise<void> {
  return async (...args) => {
    try {
      await handler(...args);
    } catch {
      // The agent's history still has the turn.
    }
  };
}

export class PluginTurn {
  /** How it would end if the agent stopped now. Null once that end has been told. */
  status: StopStatus | null = "aborted";
  /** The latest message. */
  answer = "";
  model: string | null = null;
  readonly #runHook: RunHook;
  readonly #fields: TurnFields;
  readonly #files = new Set<string>();
  #usage: TranscriptUsage | null = null;
  #tokensSinceStop = 0;
  #hasAnswered = false;

  constructor(runHook: RunHook, fields: TurnFields) {
    this.#runHook = runHook;
    this.#fields = fields;
  }

  ask({ text: prompt, files }: TypedPrompt): void {
    this.status = "aborted";
    const attachments = files.map((file_path) => ({ type: "file", file_path }));
    void this.#emit("UserPromptSubmit", { prompt, attachments });
  }

  /** A subagent's tokens count toward a loop's budget, but are stored with its own turn. */
  spend(usage: TranscriptUsage, isOfSubagent = false): void {
    this.#tokensSinceStop += (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0);
    if (!isOfSubagent) this.#usage = sumUsage([this.#usage ?? [], usage].flat());
  }

  edit(paths: string[]): void {
    for (const path of paths) this.#files.add(path);
    if (paths.length > 0) void this.#emit("PostToolUse", { modified_files: paths });
  }

  endSubagent(agent_type: string): void {
    void this.#emit("SubagentStop", { agent_type });
  }

  /** Resolves to a loop rule's follow-up, if there is one. The edited files let exclusions hold without the history. */
  async stop(): Promise<string | null> {
    const { status } = this;
    if (status === null) return null;
    const { cache_write_1h_tokens: _, ...usage } = this.#usage ?? {};
    const totals = { ...usage, tokens_since_stop: this.#tokensSinceStop, modified_files: [...this.#files] };
    const answer = status === "completed" && { last_assistant_message: this.answer };
    const replied = this.#emit(STOP_EVENTS[status], { ...totals, ...answer, stop_hook_active: this.#hasAnswered });
    this.#hasAnswered ||= status === "completed";
    [this.status, this.#tokensSinceStop] = [null, 0];
    return asText(asObject(parseJson(await replied)).reason) || null;
  }

  async endSession(): Promise<void> {
    await this.stop();
    await this.#emit("SessionEnd", {});
  }

  #emit(event: string, more: JsonObject): Promise<string> {
    return this.#runHook(event, { ...this.#fields, model: this.model, ...more });
  }
}
