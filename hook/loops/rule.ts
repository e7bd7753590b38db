import type { LoopDecisionPayload, StopStatus } from "../../schema/event.ts";

export type Transcript = { path: string; size: number; changedAt: number };

/** An event as the rules see it. */
export type LoopEvent = { conversation: string; generation: string } & (
  | { kind: "prompt"; text: string; roots: string[] }
  | { kind: "response"; text: string }
  | { kind: "edit"; digest: string | null }
  | { kind: "delegation"; subagent: string; isCompleted: boolean; hasEdits: boolean; digest: string }
  | { kind: "stop"; status: StopStatus | null; loopCount: number | null; transcript: Transcript | null }
);

export type Stop = Extract<LoopEvent, { kind: "stop" }>;

export type Moment = {
  now: number;
  /** Another rule has given this stop its one follow-up. */
  isAnswered: boolean;
};

export type Decision = Pick<LoopDecisionPayload, "reason" | "detail"> & {
  /** The turn that it is about, when that is not the event's own. */
  generation?: string;
} & ({ action: "follow_up"; message: string } | { action: "end" | "hold" });

export type Step<State> = { state: State; decision?: Decision };

/** A rule does no I/O and reads no clock. The engine has removed repeated events. */
export type Rule<State> = {
  step(state: State, event: LoopEvent, moment: Moment): Step<State>;
  /** Whether this completed stop has overtaken a response that could change the decision. */
  awaitsResponse(state: State, stop: Stop): boolean;
  /** Where it stands, and what would end it. */
  describe(state: State, now: number): string[];
};

export const YIELDED: Decision = {
  action: "hold",
  reason: "other_rule",
  detail: "Another rule gave this stop its follow-up.",
};
