// A session's file has its subagents' records among its own, so several turns can be open at once. A turn is named by
// its prompt's record, whose id a fork's copy keeps. The copy also keeps its time, which is before the fork's own
// start.
import type { JsonObject } from "../../../schema/decode.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import { TurnBuilder } from "../kit/turn-builder.ts";
import { asLabel, asList, asObject, asText, asTime } from "../kit/values.ts";
import { endTool, intendedEdits } from "./tools.ts";
import { UncountedCalls, usageOf } from "./usage.ts";

export type Memory = Record<"version" | "cwd" | "branch" | "model", string | null> & {
  createdAt: number | null;
  hasUsageRecords: boolean;
};

/** A record. `subagent` is null unless it is a subagent's. */
type Event = { id: string | null; time: number | null; data: JsonObject; subagent: string | null };

/** What shows a torn record to have been something else than a prompt. */
const NOT_A_PROMPT = /^\{"type":"(?!user\.message)[\w.]+"/;
/** The sources of messages that Copilot CLI writes in the user's name. */
const NOT_TYPED = /^(system|skill|schedule|agent)\b/;

export class SessionReader implements Reader {
  readonly #scan: Scan<Memory>;
  /** They are built only at the end, since a process's tokens may be told only when it exits. */
  readonly #all: TurnBuilder[] = [];
  readonly #open = new Map<Event["subagent"], TurnBuilder>();
  readonly #uncounted = new UncountedCalls();
  /** What a stop hook has just answered. It comes back as a prompt that looks typed. */
  #followUp = "";

  constructor(scan: Scan<Memory>) {
    this.#scan = scan;
    scan.agentVersion = scan.memory.version;
  }

  take(record: JsonObject): void {
    const { type } = record;
    const data = asObject(record.data);
    const subagent = asLabel(record.agentId) ?? asLabel(data.parentToolCallId);
    const event: Event = { id: asLabel(record.id), time: asTime(record.timestamp), data, subagent };
    if (typeof type !== "string" || !record.data) this.#scan.unusedRecords++;
    else if (type === "user.message") this.#takePrompt(event);
    else if (type === "assistant.message") this.#takeReply(event);
    else if (type.startsWith("session.")) this.#takeSession(type, event);
    else this.#takeProgress(type, event);
  }

  takeFragment(text: string): void {
    if (!NOT_A_PROMPT.test(text)) this.#open.delete(null);
  }

  end(isOver: boolean): void {
    const open = new Set(this.#open.values());
    const real = this.#all.filter((turn) => turn.hasPrompt || turn.hasWork);
    for (const turn of real) this.#scan.turns.push(turn.build(isOver || !open.has(turn)));
  }

  #takePrompt(event: Event): void {
    const { data, subagent } = event;
    const current = this.#open.get(subagent);
    const text = asText(data.content);
    const isTyped = subagent !== null || !NOT_TYPED.test(asText(data.source));
    const isFollowUp =
      data.isAutopilotContinuation === true || (this.#followUp !== "" && text.includes(this.#followUp));
    this.#followUp = "";
    if (current && isFollowUp) current.sendBack();
    else if (isTyped) this.#takeTyped(event);
    else this.#takeNotice(event);
  }

  #takeTyped(event: Event): void {
    const { data, subagent, time } = event;
    const current = this.#open.get(subagent);
    const isMidTurn = current && data.delivery === "steering" && current.status !== "aborted";
    const turn = isMidTurn ? current.at(time) : this.#begin(event, "user");
    if (turn.facts.origin === "system") turn.facts.origin = "user";
    turn.ask(asText(data.content));
    for (const { type, path, filePath } of asList(data.attachments).map(asObject)) {
      turn.attach(asLabel(type) ?? "file", asText(path ?? filePath) || null);
    }
  }

  /** A notice that wakes the agent begins a turn of its own. Its text is a tool's. */
  #takeNotice(event: Event): void {
    if (event.subagent === null && this.#open.get(null)?.status !== null) this.#begin(event, "system");
  }

  #takeReply(event: Event): void {
    const { data } = event;
    const turn = this.#working(event, data.model);
    if (data.outputTokens !== undefined && !this.#scan.memory.hasUsageRecords)
      this.#uncounted.add(turn, data.outputTokens);
    const text = asText(data.content);
    turn.say(text);
    const calls = asList(data.toolRequests).map(asObject);
    for (const { toolCallId, name, arguments: input } of calls) {
      turn.startTool(asLabel(toolCallId), asLabel(name), intendedEdits(name, input));
    }
    if (calls.length === 0 && text !== "") turn.stop("completed");
  }

  #takeProgress(type: string, event: Event): void {
    const { data, subagent, time } = event;
    const turn = this.#open.get(subagent);
    if (type === "tool.execution_complete" && turn?.isToolRunning(asLabel(data.toolCallId)))
      endTool(turn.at(time), data);
    else if (type === "permission.completed") turn?.ask(asText(asObject(data.result).feedback));
    else if (type === "system.notification") this.#takeNotice(event);
    else if (type === "abort" && turn?.status === null) turn.at(time).stop("aborted");
    else if (type === "hook.end" && data.hookType === "agentStop") {
      const { decision, reason } = asObject(data.output);
      if (decision === "block") this.#followUp = asText(reason).trim();
    } else if (type === "subagent.completed" || type === "subagent.failed") {
      const ended = subagent ?? asText(data.toolCallId);
      if (type === "subagent.failed") this.#open.get(ended)?.stop("error");
      this.#open.delete(ended);
    }
  }

  #takeSession(type: string, event: Event): void {
    const { data, subagent, time } = event;
    const { memory } = this.#scan;
    const turn = this.#open.get(subagent);
    if (type === "session.usage_record") this.#takeUsage(event);
    else if (type === "session.error" && turn?.status === null) turn.at(time).stop("error");
    else if (type === "session.task_complete" && turn?.status === null) {
      turn.at(time).say(asText(data.summary));
      turn.stop("completed");
    } else if (subagent !== null) return;
    else if (type === "session.model_change") memory.model = asLabel(data.newModel);
    else if (type === "session.compaction_complete") this.#spendOutsideTurn(event, asObject(data.compactionTokensUsed));
    else if (type === "session.context_changed") this.#moveTo(data);
    else if (type === "session.start" || type === "session.resume" || type === "session.shutdown") {
      this.#uncounted.settle(asObject(data.modelMetrics));
      if (turn?.status === null) turn.stop("aborted");
      this.#open.clear();
      this.#moveTo(asObject(data.context));
      memory.model = asLabel(data.selectedModel) ?? memory.model;
      memory.createdAt ??= asTime(data.startTime);
      memory.version = asLabel(data.copilotVersion) ?? memory.version;
      this.#scan.agentVersion = memory.version;
    }
  }

  #takeUsage(event: Event): void {
    const counts = asObject(event.data.usage);
    this.#scan.memory.hasUsageRecords = true;
    // A compaction's own record has its tokens.
    if (counts.interactionType === "conversation-compaction") return;
    if (counts.interactionType === "conversation-background") this.#spendOutsideTurn(event, counts);
    else this.#working(event, counts.model).spend(asLabel(counts.apiCallId), usageOf(counts));
  }

  #spendOutsideTurn(event: Event, counts: JsonObject): void {
    if (!counts.inputTokens) return;
    const turn = this.#add(event, "system");
    turn.facts.model = asLabel(counts.model) ?? turn.facts.model;
    turn.spend(null, usageOf(counts));
  }

  #moveTo({ cwd, branch }: JsonObject): void {
    if (!asText(cwd)) return;
    Object.assign(this.#scan.memory, { cwd, branch: asLabel(branch) });
    for (const turn of this.#open.values()) if (turn.status === null) turn.visit(asText(cwd));
  }

  /** The turn that a model call belongs to. Where its prompt is lost, that is one without. */
  #working(event: Event, model: unknown): TurnBuilder {
    const turn = (this.#open.get(event.subagent) ?? this.#begin(event, "user")).at(event.time);
    turn.facts.model = asLabel(model) ?? turn.facts.model;
    return turn;
  }

  #begin(event: Event, origin: Origin): TurnBuilder {
    const { subagent } = event;
    const previous = this.#open.get(subagent);
    if (previous?.status === null && previous.hasWork) previous.stop("aborted");
    this.#open.delete(subagent);
    const turn = this.#add(event, subagent === null ? origin : "subagent");
    // A turn gets no cursor while a subagent is open or tokens are uncounted: a reading from there would miss their
    // start.
    if (subagent === null && this.#open.size === 0 && this.#uncounted.isEmpty)
      turn.facts.cursor = this.#scan.cursorHere();
    this.#open.set(subagent, turn);
    return turn;
  }

  #add({ id, time }: Event, origin: Origin): TurnBuilder {
    const { source, memory } = this.#scan;
    const { version: agent_version, cwd, branch, model, createdAt } = memory;
    const generation_id = id ?? `${source.fileId}@${this.#scan.cursorHere().offset}`;
    const names = { agent: "copilot", generation_id, conversation_id: source.conversationId, origin } as const;
    const copied = time !== null && createdAt !== null && time < createdAt;
    const turn = new TurnBuilder({ ...names, copied, agent_version, cwd, branch, model }, time);
    this.#all.push(turn);
    return turn;
  }
}
