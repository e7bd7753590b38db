// turnlog's extension. Pi waits for each handler, so only those of a stop wait for the hook.
import type { JsonObject } from "../../../schema/decode.ts";
import { guarded, type Plugin, PluginTurn } from "../kit/plugin-turn.ts";
import { asLabel, asObject, asText } from "../kit/values.ts";
import { statusOf, textOf, turnIdOf, typedIn, usageOf } from "./messages.ts";

type Context = { cwd: string; sessionManager: { getSessionId(): string; getSessionFile(): string | undefined } };

type Pi = {
  on(name: string, handler: (event: JsonObject, context: Context) => Promise<void>): void;
  sendMessage(message: JsonObject, options: JsonObject): void;
};

export const plugin: Plugin<Pi> = (pi, runHook) => {
  let turn: PluginTurn | null = null;
  /** The model has yet to answer, so a prompt joins its turn. */
  let isWorking = false;
  const on = (name: string, handler: (event: JsonObject, context: Context) => unknown): void =>
    pi.on(name, guarded(handler));

  on("message_end", (event, { cwd, sessionManager }) => {
    const message = asObject(event.message);
    if (message.role === "user") {
      if (!turn || !isWorking) {
        // A queued prompt begins without the run having ended.
        void turn?.stop();
        const session_id = sessionManager.getSessionId();
        const transcript_path = sessionManager.getSessionFile();
        turn = new PluginTurn(runHook, { session_id, turn_id: turnIdOf(session_id, message), cwd, transcript_path });
      }
      isWorking = true;
      turn.ask(typedIn(message));
    } else if (message.role === "assistant" && turn) {
      const status = statusOf(message);
      isWorking = status === null;
      Object.assign(turn, { status: status ?? "aborted", answer: textOf(message), model: asLabel(message.model) });
      turn.spend(usageOf(message.usage));
    }
  });

  on("tool_result", ({ toolName, input, isError }) => {
    if (isError) return;
    if (toolName === "write" || toolName === "edit") turn?.edit([asText(asObject(input).path)]);
    if (toolName === "subagent") turn?.endSubagent(asText(asObject(input).agent));
  });

  // A follow-up must be queued before the run settles. A failed call may yet be tried again, so its end waits for that.
  on("agent_end", async () => {
    const content = turn?.status === "completed" && (await turn.stop());
    if (content)
      pi.sendMessage({ customType: "turnlog", content, display: true }, { deliverAs: "followUp", triggerTurn: true });
  });
  on("agent_settled", () => {
    isWorking = false;
    return turn?.stop();
  });

  on("session_shutdown", async () => {
    await turn?.endSession();
    turn = null;
  });
};
