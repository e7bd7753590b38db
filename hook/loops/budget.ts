// The time and the tokens that `until` may spend. Both are looked at when a turn stops, so the last turn can pass them.

import { MINUTE } from "../../schema/time.ts";
import type { Transcript } from "../agents/loop-adapter.ts";
import { counted } from "../system/wording.ts";
import type { RuleContext, TokenMeter } from "./rule.ts";

/** A transcript can lag a turn behind. After this many turns without a count, none will come. */
const UNCOUNTED_TURNS = 2;

export type Budget = { max_minutes?: number; max_tokens?: number };

/** `tokens` are those that the agent's events reported, and `meter` has those in its transcripts. */
export type Spending = { started_at?: number; tokens?: number; meter?: TokenMeter };

export function startSpending(now: number, transcript: Transcript | null): Spending {
  const offsets = transcript ? { [transcript.path]: transcript.size } : {};
  return { started_at: now, meter: { tokens: 0, offsets, calls: [], sums: [0, 0] } };
}

export function chargeTranscripts<State extends Budget & Spending>(
  state: State,
  paths: readonly string[],
  { transcripts }: RuleContext,
): State {
  const { max_tokens, meter, started_at = 0 } = state;
  return max_tokens && meter && transcripts
    ? { ...state, meter: transcripts.countTokens(meter, paths, started_at) }
    : state;
}

export function findOverrun(
  state: Budget & Spending,
  turns: number,
  now: number,
): { reason: string; detail: string } | null {
  const { max_minutes, max_tokens, started_at = now } = state;
  const tokens = tokensOf(state);
  if (max_minutes && now - started_at >= max_minutes * MINUTE) {
    return { reason: "time_spent", detail: `It reached its limit of ${minutes(max_minutes)}.` };
  }
  if (max_tokens && tokens >= max_tokens) {
    return {
      reason: "tokens_spent",
      detail: `It spent ${counted(tokens, "token")}, and its limit is ${counted(max_tokens, "token")}.`,
    };
  }
  if (max_tokens && tokens === 0 && turns >= UNCOUNTED_TURNS) {
    return { reason: "tokens_unknown", detail: "Its tokens could not be counted, so their limit could not be kept." };
  }
  return null;
}

export function describeBudget(state: Budget & Spending, now: number): string[] {
  const { max_minutes, max_tokens, started_at = now } = state;
  const parts = [
    max_minutes && `${minutes(max_minutes)} (${Math.floor((now - started_at) / MINUTE)} spent)`,
    max_tokens && `${counted(max_tokens, "token")} (${counted(tokensOf(state), "token")} spent)`,
  ].filter(Boolean);
  return parts.length > 0 ? [`It asks for no further turn after ${parts.join(" or ")}.`] : [];
}

function tokensOf({ tokens = 0, meter }: Spending): number {
  return tokens + (meter?.tokens ?? 0);
}

function minutes(count: number): string {
  return Number.isInteger(count) ? counted(count, "minute") : `${count} minutes`;
}
