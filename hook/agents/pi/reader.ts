// Records form a tree, but each is appended when it happens, so they are read in order: a branch that was left did
// happen. A follow-up of turnlog's is a custom message, which is not read.
import type { JsonObject } from "../../../schema/decode.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import { diffed } from "../kit/edits.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import type { CallFacts, TurnFacts } from "../kit/turn-builder.ts";
import { TurnSequence } from "../kit/turn-sequence.ts";
import { asLabel, asObject, asParts, asText, asTime } from "../kit/values.ts";
import { editsOf, statusOf, textOf, timeOf, turnIdOf, typedIn, usageOf } from "./messages.ts";

/** A fork's copies keep their times, which are before `forkedAt`. */
export type Memory = { cwd: string | null; forkedAt: number | null };

/** What shows a torn record to have been something else than a prompt. */
const NOT_A_PROMPT = /^\{"type":"(?!message")\w+"|"role":"(?!user")\w+"/;
/** A message in mid-turn was typed before the turn's last record, or just after it. A later one follows a crash. */
const STEERING_MS = 1000;

export class SessionReader implements Reader {
  readonly #scan: Scan<Memory>;
  readonly #turns: TurnSequence;
  #lastAt = 0;

  constructor(scan: Scan<Memory>) {
    this.#scan = scan;
    this.#turns = new TurnSequence(scan.turns);
  }

  take(record: JsonObject): void {
    const { type } = record;
    const message = asObject(record.message);
    const time = asTime(record.timestamp);
    if (typeof type !== "string") this.#scan.unusedRecords++;
    else if (type === "session") {
      const isFork = Boolean(record.parentSession ?? record.branchedFrom);
      Object.assign(this.#scan.memory, { cwd: asText(record.cwd) || null, forkedAt: isFork ? time : null });
    } else if (message.role === "user") this.#takePrompt(message, time);
    else if (message.role === "assistant") this.#takeReply(message, time);
    else if (message.role === "toolResult") this.#takeResult(message, time);
    else if (record.usage) {
      const call = { ...callOf(record), model: asLabel(record.model) ?? this.#turns.current?.facts.model };
      this.#turns.spendOutsideTurn(this.#factsOf({ timestamp: time }, time, "own"), time, usageOf(record.usage), call);
    }
    if (message.role !== "system" && (type === "message" || type === "compaction")) this.#lastAt = time ?? this.#lastAt;
  }

  takeFragment(text: string): void {
    if (!NOT_A_PROMPT.test(text)) this.end(true);
  }

  end(isOver: boolean): void {
    this.#turns.close(isOver);
  }

  #takePrompt(message: JsonObject, time: number | null): void {
    const { text, files } = typedIn(message);
    const isSteering = this.#turns.current?.status === null && (timeOf(message) ?? 0) < this.#lastAt + STEERING_MS;
    if (isSteering) this.#turns.steer(text);
    else {
      const facts = { ...this.#factsOf(message, time, "prompt"), hooks_know_id: true, cursor: this.#scan.cursorHere() };
      this.#turns.open(facts, time).ask(text);
    }
    for (const path of files) this.#turns.current?.attach("file", path);
    // An image that the prompt mentions is among `files` already.
    const pasted = files.length === 0 ? asParts(message.content).filter(({ type }) => type === "image") : [];
    for (const _ of pasted) this.#turns.current?.attach("image", null);
  }

  #takeReply(message: JsonObject, time: number | null): void {
    const turn = this.#turns.call(time, () => this.#factsOf(message, time, "reply"));
    turn.facts.model = asLabel(message.model) ?? turn.facts.model;
    const usage = usageOf(message.usage);
    // A call that failed at once did no work.
    if (usage.input_tokens || usage.output_tokens) turn.spend(null, usage, callOf(message));
    turn.say(textOf(message));
    for (const { type, id, name, arguments: input } of asParts(message.content)) {
      if (type === "toolCall") turn.startTool(asLabel(id), asLabel(name), editsOf(name, asObject(input)));
    }
    const status = statusOf(message);
    if (status) turn.stop(status);
  }

  #takeResult({ toolCallId, toolName, isError, details, usage }: JsonObject, time: number | null): void {
    const turn = this.#turns.current?.at(time);
    const { patch } = asObject(details);
    const [, path] = (toolName === "edit" && /^\+\+\+ (.+)$/m.exec(asText(patch))) || [];
    turn?.endTool(asLabel(toolCallId), isError === true, path ? [diffed(path, patch)] : undefined);
    // An extension's tool, such as a subagent, can call models too.
    if (usage) turn?.spend(null, usageOf(usage), { ...callOf({ usage }), isSum: true });
  }

  /** A copy has its fork's id, so its original is known by its time and text. */
  #factsOf(message: JsonObject, time: number | null, opener: "prompt" | "reply" | "own"): TurnFacts {
    const { source, memory } = this.#scan;
    const id = turnIdOf(source.conversationId, message);
    return {
      agent: "pi",
      generation_id: opener === "prompt" ? id : `${id}@${opener}`,
      conversation_id: source.conversationId,
      origin: "user",
      cwd: memory.cwd,
      copied: time !== null && memory.forkedAt !== null && time < memory.forkedAt,
      contentKeys: [shortDigest(`${timeOf(message)} ${opener} ${textOf(message)}`)],
    };
  }
}

function callOf({ provider, usage }: JsonObject): CallFacts {
  return { provider: asLabel(provider), costUsd: asObject(asObject(usage).cost).total };
}
