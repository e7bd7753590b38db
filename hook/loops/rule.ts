import type { LoopDecisionPayload } from "../../schema/event.ts";
import type { Cutoff, LoopEvent } from "../agents/loop-adapter.ts";

export type Stop = Extract<LoopEvent, { kind: "stop" }>;

/** How far a loop's transcripts have been read, and the tokens in them. Only transcripts.ts looks inside. */
export type TokenMeter = {
  tokens: number;
  offsets: Record<string, number>;
  /** The latest model calls, each of which may be written again. */
  calls: [id: string, tokens: number][];
  /** The tokens in records of single calls, and those in summaries, which count only if there are no such records. */
  sums: [exact: number, summed: number];
};

/** All that a rule may learn from the agent's transcripts. Records from before `since` do not count. */
export type Transcripts = {
  findCutoff(path: string, since: number): Cutoff | null;
  countTokens(meter: TokenMeter, paths: readonly string[], since: number): TokenMeter;
};

export type RuleContext = {
  now: number;
  /** Another rule has given this stop its one follow-up. */
  isAnswered: boolean;
  /** The rule that asked for the turn under way, if one did. */
  askedBy: LoopDecisionPayload["rule"] | null;
  /** The turn under way is part of a loop that another stop hook drives. */
  isInOtherLoop: boolean;
  /** Null where there are none to read. */
  transcripts: Transcripts | null;
};

export type Decision = Pick<LoopDecisionPayload, "reason" | "detail"> & {
  /** The turn that it is about, when that is not the event's own. */
  generation?: string;
} & ({ action: "follow_up"; message: string } | { action: "end" | "hold" });

export type Step<State> = { state: State; decision?: Decision };

/**
 * A rule is pure and knows no agent: all that it needs is in the event and the context. The engine has removed repeated
 * events.
 */
export type Rule<State> = {
  step(state: State, event: LoopEvent, context: RuleContext): Step<State>;
  /** Whether this stop has arrived before its response, and should wait for it because it could change the decision. */
  awaitsResponse(state: State, stop: Stop): boolean;
  /** Where it stands, and what would end it. */
  describe(state: State, now: number): string[];
};

export const YIELDED: Decision = {
  action: "hold",
  reason: "other_rule",
  detail: "Another rule gave this stop its follow-up.",
};
