// Runs a workspace's rules over one event. Pure: apply.ts reads, writes and waits.

import { shortDigest } from "../../schema/short-digest.ts";
import type { LoopEvent } from "../agents/loop-adapter.ts";
import { type LearnState, learn } from "./learn.ts";
import { type ReviewState, review } from "./review.ts";
import type { Decision, Rule, RuleContext } from "./rule.ts";
import type { Thread } from "./threads.ts";
import { endIfSuperseded, type UntilState, until } from "./until.ts";

/** An agent repeats an event within moments. This many digests cover days of work. */
const REMEMBERED_EVENTS = 500;
const REMEMBERED_ACTIVITY = 200;
const REMEMBERED_FOLLOW_UPS = 20;
const REMEMBERED_REQUESTS = 100;

type States = { until: UntilState; review: ReviewState; learn: LearnState };
export type RuleName = keyof States;

/** In order of precedence: the first that wants a stop's follow-up gets it. */
const RULES: { [Name in RuleName]: Rule<States[Name]> } = { until, review, learn };
export const RULE_NAMES = Object.keys(RULES) as RuleName[];

export type RuleSet = {
  /** The folder that the rules were set in. */
  folder: string;
  rules: Partial<States>;
  /** When each rule was set. */
  set_at: Partial<Record<RuleName, number>>;
  /** Digests of the latest prompts and stops. */
  seen: string[];
  /**
   * Digests of the latest edits and subagents' ends. They have their own list, so that many edits push no stop out of
   * `seen`.
   */
  seen_activity: string[];
  /** Digests of the latest follow-ups, which are not typed prompts even if the agent reports them as prompts. */
  follow_ups: string[];
  /**
   * The conversations whose current turn is a follow-up from one of these rules. Version 0.1.0 stored neither this nor
   * `threads`.
   */
  requests?: Request[];
  threads?: Thread[];
};

export type Request = { conversation: string; rule: RuleName; is_in_other_loop: boolean };

/** What a set is told besides the event. `request` is given when a rule of another set asked for the turn. */
export type SetContext = Pick<RuleContext, "now" | "isAnswered" | "transcripts"> & { request?: Request };

export type RuleDecision = Decision & { rule: RuleName };

export function emptyRuleSet(folder: string): RuleSet {
  return { folder, rules: {}, set_at: {}, seen: [], seen_activity: [], follow_ups: [] };
}

/**
 * Steps each of a set's rules. `superseded` names those that are skipped, since another folder of the workspace has a
 * newer one.
 */
export function advance(
  set: RuleSet,
  event: LoopEvent,
  setContext: SetContext,
  superseded: readonly RuleName[] = [],
): { set: RuleSet; decisions: RuleDecision[] } {
  if (isRepeat(set, event)) return { set, decisions: [] };
  const request = setContext.request ?? requestIn(set, event);
  const isInOtherLoop = event.kind === "stop" && (event.loopCount ?? 0) > 0 && (request?.is_in_other_loop ?? true);
  const context: RuleContext = { ...setContext, askedBy: request?.rule ?? null, isInOtherLoop };
  const rules = { ...set.rules };
  const decisions: RuleDecision[] = [];
  const stepRule = <Name extends RuleName>(name: Name): void => {
    const before = rules[name] as States[Name] | undefined;
    if (!before || superseded.includes(name)) return;
    const isAnswered = context.isAnswered || followUpOf(decisions) !== null;
    const { state, decision } = RULES[name].step(before, event, { ...context, isAnswered });
    rules[name] = state;
    if (decision) decisions.push({ ...decision, rule: name });
  };
  if (rules.until && superseded.includes("until")) {
    const { state, decision } = endIfSuperseded(rules.until, event, context.now);
    rules.until = state;
    if (decision) decisions.push({ ...decision, rule: "until" });
  }
  RULE_NAMES.forEach(stepRule);
  const followUp = followUpOf(decisions);
  const seen = remember(set.seen, digestOf(event), REMEMBERED_EVENTS);
  const seen_activity = remember(set.seen_activity, activityDigest(event), REMEMBERED_ACTIVITY);
  const follow_ups = remember(set.follow_ups, followUp && followUpDigest(event, followUp), REMEMBERED_FOLLOW_UPS);
  const { conversation, kind } = event;
  const isNewTurn = kind === "prompt" || kind === "stop";
  const requests = [
    ...(set.requests ?? []).filter((known) => !isNewTurn || known.conversation !== conversation),
    ...decisions.flatMap(({ action, rule }) =>
      action === "follow_up" ? { conversation, rule, is_in_other_loop: isInOtherLoop } : [],
    ),
  ].slice(-REMEMBERED_REQUESTS);
  return { set: { ...set, rules, seen, seen_activity, follow_ups, requests }, decisions };
}

export function requestIn({ requests }: RuleSet, event: LoopEvent): Request | undefined {
  return requests?.find(({ conversation }) => conversation === event.conversation);
}

export function awaitsResponse(set: RuleSet, event: LoopEvent, superseded: readonly RuleName[] = []): boolean {
  if (event.kind !== "stop" || event.status !== "completed" || isRepeat(set, event)) return false;
  return eachRule(set, (rule, state) => rule.awaitsResponse(state, event)).some(
    ({ name, result }) => result && !superseded.includes(name),
  );
}

export function describeRules(set: RuleSet, now: number): { name: RuleName; result: string[] }[] {
  return eachRule(set, (rule, state) => rule.describe(state, now));
}

/** Whether any rule can still act. */
export function isLive({ rules }: RuleSet): boolean {
  return Boolean(rules.learn || rules.review || (rules.until && rules.until.phase !== "over"));
}

export function hasLiveRule(set: RuleSet, name: RuleName): boolean {
  return isLive({ ...set, rules: { [name]: set.rules[name] } });
}

export function followUpOf(decisions: readonly Decision[]): string | null {
  return decisions.find((decision) => decision.action === "follow_up")?.message ?? null;
}

function eachRule<Result>(
  set: RuleSet,
  ask: <State>(rule: Rule<State>, state: State) => Result,
): { name: RuleName; result: Result }[] {
  return RULE_NAMES.flatMap(<Name extends RuleName>(name: Name) => {
    const state: States[Name] | undefined = set.rules[name];
    return state ? [{ name, result: ask<States[Name]>(RULES[name], state) }] : [];
  });
}

export function isRepeat(set: RuleSet, event: LoopEvent): boolean {
  const isOwnFollowUp = event.kind === "prompt" && set.follow_ups.includes(followUpDigest(event, event.text));
  return (
    isOwnFollowUp || set.seen.includes(digestOf(event) ?? "") || set.seen_activity.includes(activityDigest(event) ?? "")
  );
}

function activityDigest(event: LoopEvent): string | null {
  return "digest" in event ? event.digest : null;
}

/**
 * The digest by which a repeated prompt or stop is known. Two stops can have one turn id, so the status and the count
 * are part of it.
 */
function digestOf(event: LoopEvent): string | null {
  const ids = [event.conversation, event.generation];
  if (event.kind === "prompt") return shortDigest(JSON.stringify([...ids, event.text]));
  return event.kind === "stop" ? shortDigest(JSON.stringify([...ids, event.status, event.loopCount])) : null;
}

function followUpDigest(event: LoopEvent, text: string): string {
  return shortDigest(JSON.stringify([event.conversation, text.trim()]));
}

function remember(digests: string[], latest: string | null, limit: number): string[] {
  return latest ? [...digests, latest].slice(-limit) : digests;
}
