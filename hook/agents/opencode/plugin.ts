// turnlog's plugin. It follows each session by the events on OpenCode's bus. Only `dispose` waits for a hook: OpenCode
// exits without waiting for any other handler.
import type { JsonObject } from "../../../schema/decode.ts";
import { guarded, type Plugin, PluginTurn, type RunHook } from "../kit/plugin-turn.ts";
import { asLabel, asList, asObject, asText } from "../kit/values.ts";
import { editsOf, FOLLOW_UP, isMidTurn, statusOf, statusOfError, timeOf, typedIn, usageOf } from "./messages.ts";

type OpenCode = {
  directory: string;
  client: { session: { promptAsync(request: { path: { id: string }; body: JsonObject }): Promise<unknown> } };
};

/** A conversation's latest turn, with its prompt's message and its latest reply. */
type Followed = { turn: PluginTurn; prompt: JsonObject; reply: JsonObject | null };

export const plugin: Plugin<OpenCode> = (host, runHook) => {
  const sessions = new Sessions(host, runHook);
  return {
    "chat.message": guarded((_: unknown, { message, parts }: JsonObject) =>
      sessions.takePrompt(asObject(message), asList(parts).map(asObject)),
    ),
    event: guarded(({ event }: JsonObject) => sessions.takeEvent(asObject(event))),
    dispose: guarded(() => sessions.end()),
  };
};

class Sessions {
  readonly #host: OpenCode;
  readonly #runHook: RunHook;
  readonly #followed = new Map<unknown, Followed>();
  /** By a subagent's session. Its own turns come from the history. */
  readonly #parents = new Map<unknown, unknown>();
  /** By session: the reply whose tokens were last counted. A reply is updated several times. */
  readonly #counted = new Map<unknown, unknown>();

  constructor(host: OpenCode, runHook: RunHook) {
    this.#host = host;
    this.#runHook = runHook;
  }

  takePrompt(prompt: JsonObject, parts: JsonObject[]): void {
    const typed = typedIn(parts);
    const session_id = asText(prompt.sessionID);
    if (!typed || this.#parents.has(session_id)) return;
    let followed = this.#followed.get(session_id);
    if (!followed || followed.turn.status === null || !isMidTurn(prompt, followed.reply)) {
      const takes_follow_up = !process.argv.includes("run");
      const names = { session_id, turn_id: asText(prompt.id), cwd: this.#host.directory, takes_follow_up };
      followed = { turn: new PluginTurn(this.#runHook, names), prompt, reply: null };
      this.#followed.set(session_id, followed);
    }
    followed.turn.ask(typed);
  }

  async takeEvent({ type, properties }: JsonObject): Promise<void> {
    const { info, part, sessionID, error } = asObject(properties);
    const followed = this.#followed.get(sessionID);
    if (type === "message.part.updated") this.#takePart(asObject(part));
    else if (type === "message.updated") this.#takeMessage(asObject(info));
    else if (type === "session.created" || type === "session.updated") {
      const { id, parentID } = asObject(info);
      if (parentID) this.#parents.set(id, this.#parents.get(parentID) ?? parentID);
    } else if (type === "session.error" && followed?.turn.status) followed.turn.status = statusOfError(error);
    else if (type === "session.idle" && followed) await this.#stop(followed);
  }

  async end(): Promise<void> {
    const turns = Array.from(this.#followed.values(), ({ turn }) => turn);
    this.#followed.clear();
    await Promise.all(turns.map((turn) => turn.endSession()));
  }

  #takeMessage(reply: JsonObject): void {
    const { id, sessionID, role, summary } = reply;
    const parent = this.#parents.get(sessionID);
    const followed = this.#followed.get(parent ?? sessionID);
    if (!followed || role !== "assistant") return;
    const { turn } = followed;
    const isOutsideTurn = parent !== undefined || summary === true;
    if (timeOf(reply, "completed") !== null && this.#counted.get(sessionID) !== id) {
      this.#counted.set(sessionID, id);
      turn.spend(usageOf(reply), isOutsideTurn);
    }
    if (isOutsideTurn) return;
    if (followed.reply?.id !== id) turn.answer = "";
    // After its stop, a turn goes on only if a model answers. A shell command of the user's is a reply too.
    const hasJustAnswered = statusOf(reply) === "completed" && statusOf(followed.reply ?? {}) === null;
    if (turn.status !== null || hasJustAnswered) turn.status = statusOf(reply) ?? "aborted";
    followed.reply = reply;
    turn.model = asLabel(reply.modelID);
  }

  #takePart(part: JsonObject): void {
    const parent = this.#parents.get(part.sessionID);
    const followed = this.#followed.get(parent ?? part.sessionID);
    // Old parts are updated too, when their output is pruned.
    if (!followed || (parent === undefined && part.messageID !== followed.reply?.id)) return;
    const { status, input } = asObject(part.state);
    if (part.type === "text" && parent === undefined && !part.synthetic) followed.turn.answer = asText(part.text);
    if (part.type !== "tool" || status !== "completed") return;
    followed.turn.edit(editsOf(part).map((edit) => (typeof edit === "string" ? edit : edit.path)));
    if (part.tool === "task") followed.turn.endSubagent(asText(asObject(input).subagent_type));
  }

  async #stop({ turn, prompt: { sessionID, agent, model, variant } }: Followed): Promise<void> {
    const text = await turn.stop();
    if (text === null) return;
    turn.status = "aborted";
    const parts = [{ type: "text", text, metadata: FOLLOW_UP }];
    await this.#host.client.session.promptAsync({
      path: { id: asText(sessionID) },
      body: { agent, model, variant, parts },
    });
  }
}
