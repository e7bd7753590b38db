import { shortDigest } from "../../schema/short-digest.ts";
import { isStalled, responseShape, STALL_TURNS } from "../../schema/stall.ts";
import { HOUR } from "../../schema/time.ts";
import type { Cutoff, LoopEvent } from "../agents/loop-adapter.ts";
import { counted } from "../system/wording.ts";
import { type Budget, chargeTranscripts, describeBudget, findOverrun, type Spending, startSpending } from "./budget.ts";
import { type Decision, type Rule, type RuleContext, type Step, type Stop, YIELDED } from "./rule.ts";

/** Enough for the stall rule, and for events that come late or early. */
const REMEMBERED_TURNS = 20;

/** A rule that gets no prompt, or a loop that gets no event, for this long has been forgotten or lost its agent. */
const FORGOTTEN_HOURS = 12;

const CUTOFFS: Record<Cutoff, string> = {
  interrupted: "was interrupted",
  failed: "failed",
  agent_limit: "was refused by the agent's own limit on follow-ups",
};

type Turn = { generation: string; shapes: string[]; has_edits: boolean; stop_number: number | null; tokens?: number };

/** Version 0.1.0 stored none of the optional fields. */
type Running = Spending & {
  phase: "running";
  agent?: string;
  /** The id that the server knows the latest turn by, where that is not its generation. */
  turn_id?: string;
  /** The conversation's transcript, and when the turn under way began. */
  transcript?: { path: string; since: number };
  /** When its conversation last sent an event. */
  active_at?: number;
  conversation: string;
  /** The conversation's own workspace, by which `--exclude` judges a decision about it. */
  roots: string[];
  task: string;
  turns_run: number;
  /** Whether a stop has had a `loop_count` above 0. */
  has_count_risen: boolean;
  /** A subagent's end names no turn, so its edits go to the turn that stops next. */
  has_subagent_edits: boolean;
  is_promise_made: boolean;
  recent_turns: Turn[];
  earlier_turns: string[];
};

export type UntilState = { promise: string; max: number } & Budget &
  (
    | { phase: "waiting"; earlier_turns: string[] }
    | Running
    | { phase: "over"; reason: string; detail: string; ended_at: number }
  );

export type RunningState = UntilState & Running;

export function startUntil(promise: string, max: number, budget: Budget = {}): UntilState {
  return { promise, max, ...budget, phase: "waiting", earlier_turns: [] };
}

export const until: Rule<UntilState> = {
  step(before, event, context) {
    if (before.phase === "waiting") return { state: awaitTask(before, event, context.now) };
    if (before.phase === "over" || !isOwn(before, event)) return { state: before };
    const state = { ...before, active_at: context.now };
    switch (event.kind) {
      case "prompt":
        return (
          endIfCutShort(state, context) ?? endUntil(state, "prompt_typed", "Another prompt was typed.", context.now)
        );
      case "check":
        return (
          endIfCutShort(state, context) ??
          (event.isSessionOver
            ? endUntil(state, "session_ended", "The agent's session ended.", context.now)
            : { state })
        );
      case "response": {
        const tag = withoutSpacing(promiseTag(state));
        const is_promise_made = state.is_promise_made || withoutSpacing(event.text).includes(tag);
        const shapes = [...new Set([...turnOf(state, event).shapes, responseShape(event.text, shortDigest)])];
        const charged = charge({ ...state, is_promise_made }, event, event.tokens);
        return { state: withTurn(charged, event, { shapes: shapes.slice(-REMEMBERED_TURNS) }) };
      }
      case "edit":
        return { state: withTurn(state, event, { has_edits: true }) };
      case "delegation": {
        const has_subagent_edits = state.has_subagent_edits || event.files.length > 0;
        return { state: chargeTranscripts({ ...state, has_subagent_edits }, event.transcripts, context) };
      }
      case "stop":
        return decide(state, event, context);
    }
  },

  awaitsResponse: (state, stop) =>
    state.phase === "running" && isOwn(state, stop) && !state.is_promise_made && !turnOf(state, stop).shapes[0],

  describe(state, now) {
    if (state.phase === "over") return [`over since ${new Date(state.ended_at).toISOString()}. ${state.detail}`];
    const standing =
      state.phase === "waiting"
        ? `waiting for the workspace's next prompt, which will be its task if it comes within ${FORGOTTEN_HOURS} hours.`
        : `on turn ${state.turns_run + 1} of at most ${state.max}, in conversation ${state.conversation}.`;
    if (state.phase === "running" && state.is_promise_made)
      return [standing, "The promise is made: the next stop ends it."];
    const limits = `${promiseTag(state)}, after ${counted(state.max, "turn")}`;
    return [
      standing,
      `It ends at ${limits}, on a stall, an interrupt or an error, or at another prompt.`,
      ...describeBudget(state, now),
    ];
  },
};

/** Ends the rule. The new state no longer holds the task's text. */
export function endUntil(state: UntilState, reason: string, detail: string, now: number): Step<UntilState> {
  const generation = state.phase === "running" ? (state.turn_id ?? state.recent_turns.at(-1)?.generation) : undefined;
  return {
    state: { promise: state.promise, max: state.max, phase: "over", reason, detail, ended_at: now },
    decision: { action: "end", reason, detail, generation },
  };
}

/** A newer `until` holds for the event's workspace, so this one ends where it would have acted. */
export function endIfSuperseded(state: UntilState, event: LoopEvent, now: number): Step<UntilState> {
  const wouldAct = state.phase === "running" ? isOwn(state, event) : state.phase === "waiting" && isTask(event);
  if (!wouldAct) return { state };
  const ending = endUntil(state, "cancelled", "A newer until rule took its place.", now);
  return state.phase === "running" ? ending : { state: ending.state };
}

/** Some agents send no stop after an interrupt or an error. Their transcript tells, when it is next looked at. */
export function endIfCutShort(
  state: RunningState,
  { now, transcripts }: Pick<RuleContext, "now" | "transcripts">,
): Step<UntilState> | null {
  const cutoff = state.transcript && transcripts?.findCutoff(state.transcript.path, state.transcript.since);
  return cutoff ? endUntil(state, cutoff, `Turn ${state.turns_run + 1} ${CUTOFFS[cutoff]}.`, now) : null;
}

/**
 * Ends a rule that has long been idle. It would otherwise loop an unrelated prompt a month later, or wait for an agent
 * that was killed.
 */
export function endIfForgotten(state: UntilState, setAt: number, now: number): Step<UntilState> | null {
  const since = state.phase === "running" ? (state.active_at ?? now) : setAt;
  if (now - since < FORGOTTEN_HOURS * HOUR) return null;
  const lack = state.phase === "running" ? "Its agent sent nothing" : "No prompt came";
  return endUntil(state, "expired", `${lack} for ${FORGOTTEN_HOURS} hours.`, now);
}

function isTask(event: LoopEvent): boolean {
  return event.kind === "prompt" && event.text !== "";
}

function awaitTask(state: UntilState & { phase: "waiting" }, event: LoopEvent, now: number): UntilState {
  const others = state.earlier_turns.filter((generation) => generation !== event.generation);
  if (event.kind !== "prompt" || !isTask(event)) {
    // A turn that was under way may still send events once the task has been given, such as its second stop.
    const isTurn = event.generation !== event.conversation;
    return isTurn ? { ...state, earlier_turns: [...others, event.generation].slice(-REMEMBERED_TURNS) } : state;
  }
  const task = { conversation: event.conversation, roots: event.roots, task: event.text, earlier_turns: others };
  const progress = { turns_run: 0, has_count_risen: false, has_subagent_edits: false, is_promise_made: false };
  const { agent, turnId: turn_id, transcript: file, at: since = now, hasEdits = false } = event;
  const start = {
    agent,
    turn_id,
    active_at: now,
    ...(file && { transcript: { path: file.path, since } }),
    ...startSpending(since, file),
  };
  const running: RunningState = { ...state, ...task, ...progress, ...start, phase: "running", recent_turns: [] };
  return withTurn(running, event, { has_edits: hasEdits });
}

function decide(before: RunningState, stop: Stop, context: RuleContext): Step<UntilState> {
  const { now, isAnswered } = context;
  // A queued message has no prompt event. It shows only in the count, which starts again.
  if (before.has_count_risen && stop.loopCount === 0 && stop.status === "completed" && !before.is_promise_made) {
    const recent_turns = before.recent_turns.filter(({ stop_number }) => stop_number !== null);
    return endUntil({ ...before, recent_turns }, "prompt_typed", "A queued message began another turn.", now);
  }
  const turns_run = before.turns_run + 1;
  const has_count_risen = before.has_count_risen || (stop.loopCount ?? 0) > 0;
  const turn = { stop_number: turns_run, has_edits: turnOf(before, stop).has_edits || before.has_subagent_edits };
  const path = stop.transcript?.path ?? before.transcript?.path;
  const next = { turn_id: stop.turnId, ...(path && { transcript: { path, since: now } }), has_subagent_edits: false };
  // A stop can carry the previous turn's tokens, so it is believed only if the response had none.
  const charged = chargeTranscripts(
    charge(before, stop, turnOf(before, stop).tokens ?? stop.tokens),
    path ? [path] : [],
    context,
  );
  const state = withTurn({ ...charged, ...next, turns_run, has_count_risen }, stop, turn);
  const end = (reason: string, detail: string): Step<UntilState> => endUntil(state, reason, detail, now);
  if (state.is_promise_made) return end("promise_made", `The promise was made, after ${counted(turns_run, "turn")}.`);
  if (stop.status === "aborted") return end("interrupted", `Turn ${turns_run} was interrupted.`);
  if (stop.status !== "completed") return end("failed", `Turn ${turns_run} failed.`);
  if (hasStalled(state))
    return end("stalled", `It stalled: ${STALL_TURNS} turns gave one response and edited nothing.`);
  if (turns_run >= state.max) return end("limit_reached", `It reached its limit of ${counted(state.max, "turn")}.`);
  const overrun = findOverrun(state, turns_run, now);
  if (overrun) return end(overrun.reason, overrun.detail);
  if (isAnswered) return { state, decision: YIELDED };
  const howToEnd = `When the task is wholly done, and only then, end your response with ${promiseTag(state)}`;
  const decision: Decision = {
    action: "follow_up",
    reason: "promise_not_made",
    detail: `No promise after turn ${turns_run} of at most ${state.max}.`,
    message: `${state.task}\n\n(Turn ${turns_run + 1} of at most ${state.max}. ${howToEnd})`,
  };
  return { state, decision };
}

/** Adds the tokens that an event reports for its whole turn. Several events may report the same. */
function charge(state: RunningState, event: LoopEvent, tokens: number | undefined): RunningState {
  const more = (tokens ?? 0) - (turnOf(state, event).tokens ?? 0);
  return more > 0 ? withTurn({ ...state, tokens: (state.tokens ?? 0) + more }, event, { tokens }) : state;
}

function hasStalled({ recent_turns }: RunningState): boolean {
  const stopped = recent_turns.filter((turn) => turn.stop_number !== null);
  stopped.sort((a, b) => (a.stop_number ?? 0) - (b.stop_number ?? 0));
  return isStalled(stopped.map(({ shapes, has_edits }) => ({ shape: shapes.join(" ") || null, hasEdits: has_edits })));
}

function isOwn(state: Running, event: LoopEvent): boolean {
  const isEarlier = event.kind !== "prompt" && state.earlier_turns.includes(event.generation);
  return event.conversation === state.conversation && !isEarlier;
}

function turnOf(state: Running, { generation }: LoopEvent): Turn {
  const known = state.recent_turns.find((turn) => turn.generation === generation);
  return known ?? { generation, shapes: [], has_edits: false, stop_number: null };
}

/** Updates the event's turn, and moves it to the end of `recent_turns`. */
function withTurn(state: RunningState, event: LoopEvent, change: Partial<Turn>): RunningState {
  const others = state.recent_turns.filter(({ generation }) => generation !== event.generation);
  return { ...state, recent_turns: [...others, { ...turnOf(state, event), ...change }].slice(-REMEMBERED_TURNS) };
}

function promiseTag({ promise }: UntilState): string {
  return `<promise>${promise}</promise>`;
}

function withoutSpacing(text: string): string {
  return text.replace(/\s+/g, "").normalize("NFC");
}
