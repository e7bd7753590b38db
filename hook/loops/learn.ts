import { DAY, MINUTE } from "../../schema/time.ts";
import type { Transcript } from "../agents/loop-adapter.ts";
import { counted } from "../system/wording.ts";
import { type Decision, type Rule, YIELDED } from "./rule.ts";

const TRIAL = { turns: 3, minutes: 15 };
const TRIAL_MS = DAY;

export const NOTES_FILE = "AGENTS.md";

const IN_OTHER_LOOP: Decision = { action: "hold", reason: "other_loop", detail: "Another hook's loop is running." };

const REQUEST =
  `Bring your notes in ${NOTES_FILE} up to date. Add what the recent conversation taught you that will matter again: ` +
  "the user's preferences and corrections, and lasting facts about this workspace. Correct what no longer holds. " +
  "Keep it short, leave out secrets and one-off details, and change nothing if nothing is new.";

type Thresholds = { turns: number; minutes: number };

export type LearnState = Thresholds & {
  trial_ends_at: number | null;
  /** Completed turns that a person began, since it last asked. */
  turns_passed: number;
  last_asked: { at: number; transcript_path: string | null; transcript_size: number } | null;
};

export function startLearn(thresholds: Thresholds, isTrial: boolean, now: number): LearnState {
  return { ...thresholds, trial_ends_at: isTrial ? now + TRIAL_MS : null, turns_passed: 0, last_asked: null };
}

export const learn: Rule<LearnState> = {
  step(before, event, { now, isAnswered, isInOtherLoop }) {
    if (event.kind !== "stop" || event.status !== "completed") return { state: before };
    const { transcript } = event;
    const turns_passed = before.turns_passed + (event.loopCount === 0 ? 1 : 0);
    const state = { ...before, turns_passed, last_asked: afterShrinking(before.last_asked, transcript) };
    if (turns_passed < thresholdsAt(state, now).turns) return { state };
    const hold = findHold(state, transcript, now) ?? (isAnswered ? YIELDED : isInOtherLoop ? IN_OTHER_LOOP : null);
    if (hold) return { state, decision: hold };
    const last_asked = { at: now, transcript_path: transcript?.path ?? null, transcript_size: transcript?.size ?? 0 };
    const detail = `The notes are due an update after ${counted(turns_passed, "turn")}.`;
    return {
      state: { ...state, turns_passed: 0, last_asked },
      decision: { action: "follow_up", reason: "update_due", detail, message: REQUEST },
    };
  },

  awaitsResponse: () => false,

  describe(state, now) {
    const { turns, minutes } = thresholdsAt(state, now);
    const { turns_passed, last_asked, trial_ends_at } = state;
    const elapsed = last_asked && Math.max(0, Math.floor((now - last_asked.at) / MINUTE));
    const standing = last_asked
      ? `${turns_passed} of ${turns} turns and ${elapsed} of ${minutes} minutes since it asked; the transcript must grow too.`
      : `${turns_passed} of ${turns} turns before it first asks.`;
    const later = `${counted(state.turns, "turn")} and ${counted(state.minutes, "minute")}`;
    const trial = isOnTrial(state, now)
      ? [`Its trial ends at ${new Date(trial_ends_at ?? 0).toISOString()}; then it takes ${later}.`]
      : [];
    return [standing, ...trial, 'It lasts until "turnlog loop cancel learn".'];
  },
};

/** The first time, only the turns count. */
function findHold(state: LearnState, transcript: Transcript | null, now: number): Decision | null {
  const { last_asked } = state;
  if (!last_asked) return null;
  const { minutes } = thresholdsAt(state, now);
  if (minutes > 0 && now - last_asked.at < minutes * MINUTE) {
    return { action: "hold", reason: "too_soon", detail: `It asked less than ${counted(minutes, "minute")} ago.` };
  }
  if (!transcript) return { action: "hold", reason: "no_transcript", detail: "The transcript cannot be read." };
  const isSameFile = transcript.path === last_asked.transcript_path;
  const hasAdvanced = isSameFile ? transcript.size > last_asked.transcript_size : transcript.changedAt > last_asked.at;
  if (hasAdvanced) return null;
  return { action: "hold", reason: "transcript_unchanged", detail: "The transcript has not grown since it asked." };
}

/** A transcript that was compacted grows from its new size. */
function afterShrinking(asked: LearnState["last_asked"], transcript: Transcript | null): LearnState["last_asked"] {
  if (!asked || transcript?.path !== asked.transcript_path) return asked;
  return { ...asked, transcript_size: Math.min(asked.transcript_size, transcript.size) };
}

function isOnTrial({ trial_ends_at }: LearnState, now: number): boolean {
  return trial_ends_at !== null && now < trial_ends_at;
}

function thresholdsAt(state: LearnState, now: number): Thresholds {
  return isOnTrial(state, now) ? TRIAL : state;
}
