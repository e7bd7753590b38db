// A turn is named by its prompt's message. A fork copies messages under new ids, but with their times, which are before
// the fork's own start.
import type { JsonObject } from "../../../schema/decode.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import type { HistoryTurn, Source } from "../history.ts";
import type { CallFacts, TurnBuilder, TurnFacts } from "../kit/turn-builder.ts";
import { TurnSequence } from "../kit/turn-sequence.ts";
import { asLabel, asList, asObject, asText } from "../kit/values.ts";
import { editsOf, isMidTurn, statusOf, timeOf, typedIn, usageOf } from "./messages.ts";

export type Session = Source & { id: string; directory: string; version: string | null };

/** A message has its `id`. Its parts are fetched only when it is read. */
export type Messages = { list: JsonObject[]; partsOf(id: string): JsonObject[] };

/** The time of the turn's prompt. */
export type SessionCursor = { from: number };

const REFUSAL = /^The user rejected permission to use this specific tool call(?: with the following feedback: (.*))?/s;

export function readTurns(session: Session, { list, partsOf }: Messages, isOver: boolean): HistoryTurn[] {
  const turns: HistoryTurn[] = [];
  const reader = new SessionReader(session, new TurnSequence(turns));
  const lastReply = list.findLastIndex(({ role }) => role === "assistant");
  for (const [index, message] of list.entries()) {
    if (message.role === "user") reader.takePrompt(message, partsOf(asText(message.id)), index < lastReply);
    if (message.role === "assistant") reader.takeReply(message, partsOf(asText(message.id)));
  }
  reader.turns.close(isOver);
  return turns;
}

class SessionReader {
  readonly turns: TurnSequence;
  readonly #session: Session;
  #reply: JsonObject | null = null;
  #prompt = "";
  /** After a context has overflowed and been compacted, its prompt is stored again. */
  #expectsRepeat = false;

  constructor(session: Session, turns: TurnSequence) {
    this.#session = session;
    this.turns = turns;
  }

  takePrompt(message: JsonObject, parts: JsonObject[], isAnswered: boolean): void {
    const typed = typedIn(parts);
    const isRepeat = this.#expectsRepeat && typed?.text === this.#prompt;
    const compaction = parts.find(({ type }) => type === "compaction");
    this.#expectsRepeat = compaction?.overflow === true;
    if (compaction?.auto === true) this.turns.steer("");
    if (!typed || isRepeat) return;
    // A reply that never completed, although a later one began, was cut off by a crash.
    const hasCrashed = isAnswered && this.#reply !== null && timeOf(this.#reply, "completed") === null;
    if (isMidTurn(message, this.#reply) && !hasCrashed) this.turns.steer(typed.text);
    else {
      const time = timeOf(message, "created");
      const cursor: SessionCursor = { from: time ?? 0 };
      const known = { hooks_know_id: !this.#session.isSubagent, cursor };
      this.turns.open({ ...this.#factsOf(message, typed.text), ...known }, time).ask(typed.text);
      this.#reply = null;
    }
    this.#prompt = typed.text;
    for (const path of typed.files) this.turns.current?.attach("file", path);
  }

  takeReply(message: JsonObject, parts: JsonObject[]): void {
    const [time, usage, status] = [timeOf(message, "created"), usageOf(message), statusOf(message)];
    const call: CallFacts = {
      model: asLabel(message.modelID),
      provider: asLabel(message.providerID),
      costUsd: message.cost,
    };
    const facts = (): TurnFacts => this.#factsOf(message, JSON.stringify(usage));
    if (message.summary === true) this.turns.spendOutsideTurn(facts(), time, usage, call);
    // A shell command that the user ran is stored as a reply, which no model finished.
    const isUsersCommand = !message.finish && status === null && this.turns.current?.status !== null;
    if (message.summary === true || isUsersCommand) return;
    this.#reply = message;
    const turn = this.turns.call(time, facts);
    turn.facts.model = call.model ?? turn.facts.model;
    turn.visit(asText(asObject(message.path).cwd));
    // A call that failed at once did no work.
    if (usage.input_tokens || usage.output_tokens) turn.spend(null, usage, call);
    let isRefused = false;
    for (const part of parts) {
      if (part.type === "text" && !part.synthetic) turn.say(asText(part.text));
      if (part.type === "tool") isRefused = takeTool(turn, part) || isRefused;
    }
    if (status || isRefused) turn.at(timeOf(message, "completed")).stop(status ?? "aborted");
  }

  /** `content` tells its turn from another of the same millisecond. */
  #factsOf(message: JsonObject, content: string): TurnFacts {
    const { id, conversationId, isSubagent, directory, version, createdAt } = this.#session;
    const time = timeOf(message, "created");
    return {
      agent: "opencode",
      agent_version: version,
      generation_id: asLabel(message.id) ?? `${id}@${time}`,
      conversation_id: conversationId,
      origin: isSubagent ? "subagent" : "user",
      cwd: directory || null,
      copied: time !== null && time < createdAt,
      contentKeys: [shortDigest(`${time} ${content}`)],
    };
  }
}

/** Returns whether the user refused the call without a word, which ends the turn. */
function takeTool(turn: TurnBuilder, part: JsonObject): boolean {
  const state = asObject(part.state);
  const id = asLabel(part.id);
  turn.at(timeOf(state, "start")).startTool(id, asLabel(part.tool), editsOf(part));
  if (state.status !== "completed" && state.status !== "error") return false;
  turn.at(timeOf(state, "end")).endTool(id, state.status === "error");
  const answers = part.tool === "question" ? asList(asObject(state.metadata).answers) : [];
  for (const chosen of answers) turn.ask(asList(chosen).map(asText).join(", "));
  const [refusal, feedback] = REFUSAL.exec(asText(state.error)) ?? [];
  turn.ask(feedback ?? "");
  return refusal !== undefined && feedback === undefined;
}
