import type { LoopDecisionPayload, StopStatus } from "../../schema/event.ts";

export type Transcript = { path: string; size: number; changedAt: number };

/** What every event says of where it happened. */
export type Place = { agent: string; conversation: string };

/** `files` may be empty where the agent does not name them. An event without a digest is never taken for a repeat. */
export type Activity =
  | { kind: "edit"; files: string[]; digest: string | null }
  | {
      kind: "delegation";
      subagent: string;
      isCompleted: boolean;
      files: string[];
      digest: string | null;
      /** Where the subagent's tokens are recorded. */
      transcripts: string[];
    };

/** The turn may have been cut short, which not every agent tells its hooks. */
export type Check = { kind: "check"; isSessionOver: boolean };

export type Prompt = { kind: "prompt"; text: string; roots: string[]; transcript: Transcript | null };

/**
 * An event as the rules see it. `generation` names one turn, of which a follow-up is the next. `turnId` is the id that
 * the server knows the turn by, where that is another.
 */
export type LoopEvent = Place & { generation: string; turnId?: string } & (
    | Activity
    | Check
    // A prompt that is known only when its turn ends has its own time, and the edits that came before it.
    | (Prompt & { at?: number; hasEdits?: boolean })
    | { kind: "response"; text: string; tokens?: number }
    | {
        kind: "stop";
        status: StopStatus | null;
        loopCount: number | null;
        transcript: Transcript | null;
        tokens?: number;
      }
  );

export type Stop = Extract<LoopEvent, { kind: "stop" }>;

/** Why a turn ended without a stop. */
export type Cutoff = "interrupted" | "failed" | "agent_limit";

/** How far a loop's transcripts have been read, and the tokens in them. Only transcripts.ts looks inside. */
export type Meter = {
  tokens: number;
  offsets: Record<string, number>;
  /** The latest model calls, each of which may be written again. */
  calls: [id: string, tokens: number][];
  /** By exact records, and by the summaries that stand in where there are none. */
  sums: [exact: number, summed: number];
};

/** All that a rule may learn from the agent's transcripts. Records from before `since` do not count. */
export type Transcripts = {
  findCutoff(path: string, since: number): Cutoff | null;
  countTokens(meter: Meter, paths: readonly string[], since: number): Meter;
};

export type Moment = {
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

/** A rule knows no agent, and learns of the world only from its moment. The engine has removed repeated events. */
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
